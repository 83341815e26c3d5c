package rootline.hooks;

/**
 * Leaves out the calls that an assertion library makes while it formats a failure. Only failing tests make those calls,
 * so they would look suspicious.
 */
final class AssertionMessages extends Hook {
    void watch() {
        HookPoints.add(this, "org/junit/jupiter/api/", "AssertionFailureBuilder", "build");
        HookPoints.add(this, "org/junit/jupiter/api/", "AssertionUtils", "formatValues failNotEqual");
        HookPoints.add(this, "org/opentest4j/", "ValueWrapper", "create");
        HookPoints.add(
                this,
                "org/assertj/core/presentation/",
                "StandardRepresentation",
                "toStringOf(Ljava/lang/Object;) unambiguousToStringOf");
        HookPoints.add(this, "org/hamcrest/", "BaseDescription", "appendValue");
    }

    @Override
    boolean before(Invocation invocation) {
        invocation.mute();
        return true;
    }
}
