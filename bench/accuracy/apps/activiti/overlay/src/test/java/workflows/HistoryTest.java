package workflows;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertNotNull;
import static org.junit.Assert.assertNull;

import java.time.Duration;
import java.util.Map;
import org.activiti.engine.history.HistoricActivityInstance;
import org.activiti.engine.history.HistoricProcessInstance;
import org.junit.Test;

public class HistoryTest extends EngineCase {
    @Test
    public void finishedAndCancelledInstances() {
        deploy("expense");
        String finished = start("expense", Map.of("employee", "erik"));
        String cancelled = start("expense", Map.of("employee", "alice"));
        setClock(Duration.ofHours(2));
        tasks.complete(task(finished, "review").getId(), Map.of("approved", true));
        runtime.deleteProcessInstance(cancelled, "withdrawn");
        setClock(Duration.ofHours(5));
        complete(finished, "pay");

        assertEquals(after(Duration.ofHours(5)), record(finished).getEndTime());
        assertEquals("end", record(finished).getEndActivityId());
        assertNull(record(finished).getDeleteReason());
        assertEquals("withdrawn", record(cancelled).getDeleteReason());
        assertEquals(
                Long.valueOf(Duration.ofHours(2).toMillis()), record(cancelled).getDurationInMillis());
    }

    @Test
    public void calledProcessesAreLinkedToTheirCaller() {
        deploy("lease", "scoring");
        String instance = start("lease", Map.of("income", 31000));

        HistoricProcessInstance called = history.createHistoricProcessInstanceQuery()
                .superProcessInstanceId(instance)
                .singleResult();
        HistoricActivityInstance call = history.createHistoricActivityInstanceQuery()
                .activityId("check")
                .singleResult();
        assertEquals(called.getId(), call.getCalledProcessInstanceId());
        assertNotNull(called.getEndTime());
        assertEquals(310.0, variable(called.getId(), "score"));
    }

    @Test
    public void variablesKeepTheirLastValue() {
        deploy("expense");
        String instance = start("expense", Map.of("employee", "erik", "amount", 120, "costCentre", "sales"));
        setClock(Duration.ofHours(1));
        tasks.complete(
                task(instance, "review").getId(), Map.of("approved", true, "amount", 112.5, "costCentre", "travel"));
        complete(instance, "pay");

        assertFalse(isRunning(instance));
        assertEquals("erik", variable(instance, "employee"));
        assertEquals("travel", variable(instance, "costCentre"));
        assertEquals(112.5, variable(instance, "amount"));
    }

    @Test
    public void peopleFindTheInstancesTheyWorkedOn() {
        deploy("expense");
        identities.setAuthenticatedUserId("erik");
        String instance = start("expense", Map.of("employee", "erik"));
        identities.setAuthenticatedUserId(null);
        String review = task(instance, "review").getId();
        tasks.claim(review, "alice");
        tasks.complete(review, Map.of("approved", true));
        complete(instance, "pay");

        assertEquals("erik", record(instance).getStartUserId());
        assertEquals(
                1,
                history.createHistoricProcessInstanceQuery()
                        .involvedUser("erik")
                        .count());
        assertEquals(
                1,
                history.createHistoricProcessInstanceQuery()
                        .involvedUser("alice")
                        .count());
        assertEquals(
                1,
                history.createHistoricProcessInstanceQuery()
                        .involvedUser("paula")
                        .count());
        assertEquals(
                0,
                history.createHistoricProcessInstanceQuery()
                        .involvedUser("ivan")
                        .count());
    }

    private static HistoricProcessInstance record(String instance) {
        return history.createHistoricProcessInstanceQuery()
                .processInstanceId(instance)
                .singleResult();
    }

    private static Object variable(String instance, String name) {
        return history.createHistoricVariableInstanceQuery()
                .processInstanceId(instance)
                .variableName(name)
                .singleResult()
                .getValue();
    }
}
