package bench;

import com.google.gson.JsonParser;
import java.util.StringJoiner;

/** Parses and prints a JSON document of 20 records, as many times as its argument says. */
public class Main {
    /** Parses and prints the document once, and returns the printed length. */
    static int once(String document) {
        return JsonParser.parseString(document).toString().length();
    }

    public static void main(String[] args) {
        StringJoiner records = new StringJoiner(",", "[", "]");
        for (int i = 0; i < 20; i++) {
            records.add("{\"id\":" + i + ",\"name\":\"customer-" + i + "\",\"price\":" + i
                    + ".25,\"ok\":true,\"tags\":[\"a\",\"b\"]}");
        }
        String document = records.toString();
        long sum = 0;
        for (int left = Integer.parseInt(args[0]); left > 0; left--) {
            sum += once(document);
        }
        System.out.println(sum);
    }
}
