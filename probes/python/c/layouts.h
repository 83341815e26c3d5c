// Generated from each version's headers by `scripts/native layouts`. Do not edit.
{ .minor = 10, .thread_id = 256, .thread_tracing = 44, .thread_frame = 24, .thread_recursion = 32,
.frame_code = 32, .frame_previous = 24, .frame_globals = 48, .frame_locals = 352, .frame_state =
108, .frame_position = 96, .generator_frame = 16, .code_name = 112, .thread_trace = 64,
.thread_profile = 56, .thread_cframe = 48, .code_flags = 36, .code_extra = 144, .code_file = 104,
.function_name = 40, .tuple_items = 24, .ascii_data = 48, .compact_data = 72, .exception_args = 24,
.exception_traceback = 32, .exception_context = 40, .exception_cause = 48, .exception_suppress =
56, .time_zone = 32, .datetime_zone = 40,},
{ .minor = 11, .thread_id = 240, .thread_tracing = 44, .frame_previous = 48, .frame_globals = 8,
.frame_locals = 72, .frame_object_frame = 24, .generator_frame = 80, .code_name = 128, .type_keys =
872, .values_items = 0, .thread_recursion = 32, .frame_state = 69, .frame_position = 56,
.generator_state = 75, .thread_trace = 72, .thread_profile = 64, .thread_cframe = 56, .cframe_frame
= 8, .frame_code = 32, .code_flags = 48, .code_extra = 176, .code_file = 112, .function_name = 40,
.tuple_items = 24, .ascii_data = 48, .compact_data = 72, .exception_args = 24, .exception_traceback
= 40, .exception_context = 48, .exception_cause = 56, .exception_suppress = 64, .time_zone = 32,
.datetime_zone = 40,},
{ .minor = 12, .thread_id = 224, .thread_tracing = 44, .frame_previous = 8, .frame_globals = 24,
.frame_locals = 72, .frame_object_frame = 24, .generator_frame = 72, .code_name = 128, .type_keys =
880, .values_items = 0, .thread_recursion = 28, .thread_cframe = 56, .cframe_frame = 0, .frame_code
= 0, .code_flags = 48, .code_extra = 184, .code_file = 112, .function_name = 40, .tuple_items = 24,
.ascii_data = 40, .compact_data = 56, .exception_args = 24, .exception_traceback = 40,
.exception_context = 48, .exception_cause = 56, .exception_suppress = 64, .time_zone = 32,
.datetime_zone = 40,},
{ .minor = 13, .thread_id = 224, .thread_tracing = 60, .frame_previous = 8, .frame_globals = 24,
.frame_locals = 72, .frame_object_frame = 24, .generator_frame = 72, .code_name = 128, .type_keys =
880, .values_items = 8, .thread_recursion = 44, .thread_frame = 72, .frame_code = 0,
.thread_c_recursion = 52, .code_flags = 48, .code_extra = 192, .code_file = 112, .function_name =
40, .tuple_items = 24, .ascii_data = 40, .compact_data = 56, .exception_args = 24,
.exception_traceback = 40, .exception_context = 48, .exception_cause = 56, .exception_suppress =
64, .time_zone = 32, .datetime_zone = 40,},
{ .minor = 14, .thread_id = 224, .thread_tracing = 60, .frame_previous = 8, .frame_globals = 24,
.frame_locals = 80, .frame_object_frame = 24, .generator_frame = 72, .code_name = 128, .type_keys =
880, .values_items = 8, .thread_recursion = 48, .thread_frame = 72, .frame_code = 0, .code_flags =
48, .code_extra = 200, .code_file = 112, .function_name = 40, .tuple_items = 32, .ascii_data = 40,
.compact_data = 56, .exception_args = 24, .exception_traceback = 40, .exception_context = 48,
.exception_cause = 56, .exception_suppress = 64, .time_zone = 32, .datetime_zone = 40,},
