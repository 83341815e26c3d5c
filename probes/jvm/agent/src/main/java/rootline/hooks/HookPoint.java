package rootline.hooks;

import java.util.List;

/** A method that a hook watches. */
public final class HookPoint {
    public final int number;

    final Hook hook;
    final String method;
    /** The start of the method's descriptor. */
    private final String parameters;

    HookPoint(int number, Hook hook, String signature) {
        this.number = number;
        this.hook = hook;
        int open = signature.indexOf('(');
        method = open < 0 ? signature : signature.substring(0, open);
        parameters = open < 0 ? "" : signature.substring(open);
    }

    /** Returns the hook point in a list that matches a method, or null. */
    public static HookPoint find(List<HookPoint> points, String method, String descriptor) {
        for (HookPoint point : points) {
            if (point.method.equals(method) && descriptor.startsWith(point.parameters)) {
                return point;
            }
        }
        return null;
    }
}
