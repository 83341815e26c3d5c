// Generated from the tables of package batch by `make generate`. Do not edit.
package rootline.wire;

/** The numbers of docs/batches.md. */
public final class Format {
    public static final int CONTROL_SIZE = 65536;
    public static final int BATCH_SIZE = 65536;
    public static final int BATCHES = 16;
    public static final int REGION_SIZE = 1114112;
    public static final int VALUES = 32768;
    public static final int AT_STATE = 8;
    public static final int AT_PID = 12;
    public static final int AT_WRITTEN = 64;
    public static final int AT_STALLED = 72;
    public static final int AT_TAKEN = 128;
    public static final int STATE_UNOPENED = 0;
    public static final int STATE_OFF = 2;
    public static final int FUNCTION_YIELDS = 2;
    public static final int ENDING_RETURNED = 1;
    public static final int ENDING_THREW = 2;
    public static final int ENDING_ABANDONED = 3;
    public static final int ENDING_UNSEEN = 4;
    public static final int TAG_CLOSE = 0;
    public static final int TAG_TEXT = 1;
    public static final int TAG_INTEGER = 2;
    public static final int TAG_FLOAT = 3;
    public static final int TAG_DIGITS = 4;
    public static final int TAG_OPEN = 5;
    public static final int TAG_NAME = 6;
    public static final int TAG_KEY = 7;
    public static final int TAG_JOIN = 8;
    public static final int TAG_THROWN = 9;
    public static final int TAG_FRAME = 10;
    public static final int KIND_NULL = 1;
    public static final int KIND_BOOL = 2;
    public static final int KIND_NUMBER = 3;
    public static final int KIND_STRING = 4;
    public static final int KIND_BYTES = 5;
    public static final int KIND_TIME = 6;
    public static final int KIND_SYMBOL = 7;
    public static final int KIND_LIST = 8;
    public static final int KIND_MAP = 9;
    public static final int KIND_RECORD = 10;
    public static final int KIND_TUPLE = 11;
    public static final int KIND_UNREADABLE = 14;
    public static final int KIND_OPAQUE = 15;
    public static final int KIND_ELIDED = 16;
    public static final int TAG_SHOWN = 11;
    public static final int FUNCTION_IS_TEST = 1;
    public static final int FUNCTION_RUNS_ONCE = 4;
    public static final int AT_SPENT = 80;
    public static final int AT_SKIPPING = 136;
    public static final int AT_MUTED = 192;
    public static final int MUTABLE = 31232;
    public static final int LONGEST_SPENT = 250000;
    public static final int LINES_PER_REPORT = 4096;
    public static final int AT_LINES = 4096;
    public static final int LINE_SLOTS = 15360;
    public static final int MAX_PIECE = 16384;
    public static final int MAX_PART = 67108864;
    public static final int PART_STATEMENT = 0;
    public static final int PART_ARGUMENTS = 1;
    public static final int PART_REQUEST_HEADERS = 2;
    public static final int PART_REQUEST_BODY = 3;
    public static final int PART_RESPONSE_HEADERS = 4;
    public static final int PART_RESPONSE_BODY = 5;
    public static final int PIECE_CONTINUES = 0;
    public static final int PIECE_ENDS_VALUE = 1;
    public static final int PIECE_ENDS_ROW = 2;
    public static final int PIECE_ENDS_PART = 3;
    public static final int PIECE_UNREADABLE = 4;
    public static final int CALL_ITEMS = 8;
    public static final int CALL_TEXT = 256;
    public static final int CALL_INNER_TEXT = 80;
    public static final int CONTAINER_DEPTH = 4;
    public static final int OBJECT_FIELDS = 48;
    public static final int CALL_PARAMETERS = 32;
    public static final int STACK_FRAMES = 32;
    public static final int QUERY_ROWS = 8;
    public static final int PYTHON_ITEM_BYTES = 12;
    public static final int PYTHON_CALL_BYTES = 2048;
    public static final int PYTHON_EFFECT_BYTES = 6144;
    public static final int PYTHON_EFFECT_ITEMS = 32;
    public static final int PYTHON_EFFECT_TEXT = 2048;
    public static final int PYTHON_EFFECT_INNER_TEXT = 256;
    public static final int PYTHON_ERROR_TEXT = 1024;
    public static final int PYTHON_ERROR_INNER_TEXT = 200;
    public static final int PYTHON_ERROR_CAUSES = 3;
    public static final int JVM_ITEM_BYTES = 8;
    public static final int JVM_CALL_BYTES = 2000;
    public static final int JVM_EFFECT_BYTES = 8000;
    public static final int JVM_EFFECT_ITEMS = 64;
    public static final int JVM_EFFECT_TEXT = 2000;
    public static final int JVM_ERROR_TEXT = 1000;
    public static final int JVM_ERROR_CAUSES = 4;
    public static final int GO_CALL_DEPTH = 2;
    public static final int GO_CALL_NODES = 64;
    public static final int GO_RESULT_TEXT = 512;
    public static final int GO_BYTES_PER_NODE = 32;
    public static final int GO_EFFECT_DEPTH = 4;
    public static final int GO_EFFECT_ITEMS = 32;
    public static final int GO_EFFECT_NODES = 400;
    public static final int GO_EFFECT_TEXT = 1024;
    public static final int GO_BIND_TEXT = 256;
    public static final int GO_ERROR_CAUSES = 8;
    public static final int JVM_WARM_UP_CALLS = 1000;
    public static final int JVM_MIN_SENT_CALLS = 1000;
    public static final int GO_WARM_UP_CALLS = 100;
    public static final int GO_MIN_SENT_CALLS = 300;
    public static final int EXCUSED_CALLS = 1000;
    public static final int UNREPORTED_CALLS = 65536;
    public static final int END = 0;
    public static final int PROCESS = 1;
    public static final int FUNCTION = 2;
    public static final int EDGE = 3;
    public static final int VALUE = 4;
    public static final int THREAD = 5;
    public static final int CALL = 6;
    public static final int RETURN = 7;
    public static final int YIELD = 8;
    public static final int RAISE = 9;
    public static final int SPAWN = 10;
    public static final int EFFECT = 11;
    public static final int SERVE = 12;
    public static final int FINISH = 13;
    public static final int CONNECT = 14;
    public static final int BODY = 15;
    public static final int ROWS = 16;
    public static final int LOG = 17;
    public static final int TEST = 18;
    public static final int COMPARE = 19;
    public static final int FAIL = 20;
    public static final int VERDICT = 21;
    public static final int NOTE = 22;
    public static final int GAP = 23;
    public static final int EXIT = 24;
    public static final int HINT = 25;
    public static final int CELL = 26;
    public static final int RESULT = 27;
    public static final int ATTRIBUTE = 28;
    public static final int COUNT = 29;
    public static final int RESULTS = 30;
    public static final int CASE = 31;
    public static final int FAILURE = 32;
    public static final int CRASH = 33;
    public static final int STOP = 34;
    public static final int STEP = 35;
    public static final int LOCAL = 36;
    public static final int REACHED = 37;
    public static final int SKIP = 38;
    public static final int LINES = 39;
    public static final int PAYLOAD = 40;
    public static final int RETRIES = 41;
    public static final int CHILD = 42;
    public static final int LOST = 43;

    static final String[] CODES = {
        "", // end
        "usss", // process
        "ussssuuuss", // function
        "uii", // edge
        "vs", // value
        "u", // thread
        "ppuul", // call
        "puvuls", // return
        "pv", // yield
        "peu", // raise
        "p", // spawn
        "ppusssw", // effect
        "ppswss", // serve
        "pwew", // finish
        "pss", // connect
        "pww", // body
        "puww", // rows
        "puswwe", // log
        "pssss", // test
        "vv", // compare
        "pseuu", // fail
        "ps", // verdict
        "sss", // note
        "", // gap
        "i", // exit
        "w", // hint
        "puusv", // cell
        "pv", // result
        "psv", // attribute
        "puu", // count
        "pvl", // results
        "ppsssw", // case
        "ppsus", // failure
        "ppsueu", // crash
        "ipu", // stop
        "pu", // step
        "pusv", // local
        "pu", // reached
        "ps", // skip
        "u", // lines
        "puuuss", // payload
        "s", // retries
        "usss", // child
        "uus", // lost
    };

    private Format() {}
}
