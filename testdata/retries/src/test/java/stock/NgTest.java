package stock;

import static org.testng.Assert.assertEquals;

import org.testng.IRetryAnalyzer;
import org.testng.ITestResult;
import org.testng.SkipException;
import org.testng.annotations.DataProvider;
import org.testng.annotations.Test;

public class NgTest {
    public static class Once implements IRetryAnalyzer {
        private int retries;

        @Override
        public boolean retry(ITestResult result) {
            return retries++ == 0;
        }
    }

    @DataProvider
    Object[][] levels() {
        return new Object[][] {{"full"}, {"full"}};
    }

    @Test(retryAnalyzer = Once.class)
    public void slow() throws Exception {
        assertEquals(Stock.level("salt"), "full");
    }

    @Test(retryAnalyzer = Once.class)
    public void broken() throws Exception {
        assertEquals(Stock.level("oil"), "half");
    }

    @Test(dataProvider = "levels")
    public void rows(String level) throws Exception {
        assertEquals(Stock.level("flour"), level);
    }

    @Test(dependsOnMethods = "broken")
    public void dependent() {}

    @Test
    public void assumes() {
        throw new SkipException("later");
    }

    @Test(expectedExceptions = IllegalStateException.class)
    public void expects() {
        throw new IllegalStateException();
    }
}
