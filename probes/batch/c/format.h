// Generated from the tables of package batch by `make generate`. Do not edit.
#pragma once

#define CONTROL_SIZE 65536
#define BATCH_SIZE 65536
#define BATCHES 16
#define REGION_SIZE 1114112
#define VALUES 32768
#define REGION_MAGIC 3560204856937573490
#define AT_STATE 8
#define AT_PID 12
#define AT_WRITTEN 64
#define AT_STALLED 72
#define AT_TAKEN 128
#define STATE_UNOPENED 0
#define STATE_OFF 2
#define FUNCTION_YIELDS 2
#define ENDING_RETURNED 1
#define ENDING_THREW 2
#define ENDING_ABANDONED 3
#define ENDING_UNSEEN 4
#define TAG_CLOSE 0
#define TAG_TEXT 1
#define TAG_INTEGER 2
#define TAG_FLOAT 3
#define TAG_DIGITS 4
#define TAG_OPEN 5
#define TAG_NAME 6
#define TAG_KEY 7
#define TAG_JOIN 8
#define TAG_THROWN 9
#define TAG_FRAME 10
#define KIND_NULL 1
#define KIND_BOOL 2
#define KIND_NUMBER 3
#define KIND_STRING 4
#define KIND_BYTES 5
#define KIND_TIME 6
#define KIND_SYMBOL 7
#define KIND_LIST 8
#define KIND_MAP 9
#define KIND_RECORD 10
#define KIND_TUPLE 11
#define KIND_UNREADABLE 14
#define KIND_OPAQUE 15
#define KIND_ELIDED 16
#define TAG_SHOWN 11
#define FUNCTION_IS_TEST 1
#define FUNCTION_RUNS_ONCE 4
#define AT_SPENT 80
#define AT_SKIPPING 136
#define AT_MUTED 192
#define MUTABLE 31232
#define LONGEST_SPENT 250000
#define LINES_PER_REPORT 4096
#define AT_LINES 4096
#define LINE_SLOTS 15360
#define MAX_PIECE 16384
#define MAX_PART 67108864
#define PART_STATEMENT 0
#define PART_ARGUMENTS 1
#define PART_REQUEST_HEADERS 2
#define PART_REQUEST_BODY 3
#define PART_RESPONSE_HEADERS 4
#define PART_RESPONSE_BODY 5
#define PIECE_CONTINUES 0
#define PIECE_ENDS_VALUE 1
#define PIECE_ENDS_ROW 2
#define PIECE_ENDS_PART 3
#define PIECE_UNREADABLE 4
#define CALL_ITEMS 8
#define CALL_TEXT 256
#define CALL_INNER_TEXT 80
#define CONTAINER_DEPTH 4
#define OBJECT_FIELDS 48
#define CALL_PARAMETERS 32
#define STACK_FRAMES 32
#define QUERY_ROWS 8
#define PYTHON_ITEM_BYTES 12
#define PYTHON_CALL_BYTES 2048
#define PYTHON_EFFECT_BYTES 6144
#define PYTHON_EFFECT_ITEMS 32
#define PYTHON_EFFECT_TEXT 2048
#define PYTHON_EFFECT_INNER_TEXT 256
#define PYTHON_ERROR_TEXT 1024
#define PYTHON_ERROR_INNER_TEXT 200
#define PYTHON_ERROR_CAUSES 3
#define JVM_ITEM_BYTES 8
#define JVM_CALL_BYTES 2000
#define JVM_EFFECT_BYTES 8000
#define JVM_EFFECT_ITEMS 64
#define JVM_EFFECT_TEXT 2000
#define JVM_ERROR_TEXT 1000
#define JVM_ERROR_CAUSES 4
#define GO_CALL_DEPTH 2
#define GO_CALL_NODES 64
#define GO_RESULT_TEXT 512
#define GO_BYTES_PER_NODE 32
#define GO_EFFECT_DEPTH 4
#define GO_EFFECT_ITEMS 32
#define GO_EFFECT_NODES 400
#define GO_EFFECT_TEXT 1024
#define GO_BIND_TEXT 256
#define GO_ERROR_CAUSES 8
#define JVM_WARM_UP_CALLS 1000
#define JVM_MIN_SENT_CALLS 1000
#define GO_WARM_UP_CALLS 100
#define GO_MIN_SENT_CALLS 300
#define EXCUSED_CALLS 1000
#define UNREPORTED_CALLS 65536
#define MAILBOX_SIZE 4096
#define MAILBOX_MAGIC 13911486672039026
#define MAILBOX_AT_PENDING 8
#define MAILBOX_AT_OFFERED 16
#define MAILBOX_AT_TRAP 24
#define MAILBOX_AT_HOOK 32
#define MAILBOX_AT_IDLE 40
#define MAILBOX_AT_FOLDER 48

#define RECORD_END 0
#define RECORD_PROCESS 1
#define RECORD_FUNCTION 2
#define RECORD_EDGE 3
#define RECORD_VALUE 4
#define RECORD_THREAD 5
#define RECORD_CALL 6
#define RECORD_RETURN 7
#define RECORD_YIELD 8
#define RECORD_RAISE 9
#define RECORD_SPAWN 10
#define RECORD_EFFECT 11
#define RECORD_SERVE 12
#define RECORD_FINISH 13
#define RECORD_CONNECT 14
#define RECORD_BODY 15
#define RECORD_ROWS 16
#define RECORD_LOG 17
#define RECORD_TEST 18
#define RECORD_COMPARE 19
#define RECORD_FAIL 20
#define RECORD_VERDICT 21
#define RECORD_NOTE 22
#define RECORD_GAP 23
#define RECORD_EXIT 24
#define RECORD_HINT 25
#define RECORD_CELL 26
#define RECORD_RESULT 27
#define RECORD_ATTRIBUTE 28
#define RECORD_COUNT 29
#define RECORD_RESULTS 30
#define RECORD_CASE 31
#define RECORD_FAILURE 32
#define RECORD_CRASH 33
#define RECORD_STOP 34
#define RECORD_STEP 35
#define RECORD_LOCAL 36
#define RECORD_REACHED 37
#define RECORD_SKIP 38
#define RECORD_LINES 39
#define RECORD_PAYLOAD 40
#define RECORD_RETRIES 41
#define RECORD_CHILD 42
#define RECORD_LOST 43
#define RECORDS 44

static const struct {
	char name[12], codes[12];
} record_layouts[RECORDS] = {
	{"end", ""},
	{"process", "usss"},
	{"function", "ussssuuuss"},
	{"edge", "uii"},
	{"value", "vs"},
	{"thread", "u"},
	{"call", "ppuul"},
	{"return", "puvuls"},
	{"yield", "pv"},
	{"raise", "peu"},
	{"spawn", "p"},
	{"effect", "ppusssw"},
	{"serve", "ppswss"},
	{"finish", "pwew"},
	{"connect", "pss"},
	{"body", "pww"},
	{"rows", "puww"},
	{"log", "puswwe"},
	{"test", "pssss"},
	{"compare", "vv"},
	{"fail", "pseuu"},
	{"verdict", "ps"},
	{"note", "sss"},
	{"gap", ""},
	{"exit", "i"},
	{"hint", "w"},
	{"cell", "puusv"},
	{"result", "pv"},
	{"attribute", "psv"},
	{"count", "puu"},
	{"results", "pvl"},
	{"case", "ppsssw"},
	{"failure", "ppsus"},
	{"crash", "ppsueu"},
	{"stop", "ipu"},
	{"step", "pu"},
	{"local", "pusv"},
	{"reached", "pu"},
	{"skip", "ps"},
	{"lines", "u"},
	{"payload", "puuuss"},
	{"retries", "s"},
	{"child", "usss"},
	{"lost", "uus"},
};
