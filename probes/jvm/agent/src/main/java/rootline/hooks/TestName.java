package rootline.hooks;

import rootline.memory.Reflection;
import rootline.values.Names;

/** The names of a test, as each runner gives them. */
public final class TestName {
    public final String className;
    public final String name;
    /** The test as Maven's -Dtest selects it. */
    public final String selector;

    private TestName(String className, String method, String shown) {
        String simple = Names.withoutPackage(className);
        this.className = className;
        name = simple.isEmpty() || simple.equals(shown) ? shown : simple + "." + shown;
        selector = method.isEmpty() ? className : className + "#" + method;
    }

    /**
     * Names a test of the JUnit Platform, given its descriptor or identifier and the nearest source that names a class.
     */
    public static TestName onPlatform(Object test, Object source) {
        String id = Reflection.call(test, "getUniqueId").toString();
        StringBuilder rounds = new StringBuilder();
        for (int at = id.indexOf(":#"); at >= 0; at = id.indexOf(":#", at + 1)) {
            rounds.append('[').append(id, at + 2, id.indexOf(']', at) + 1);
        }
        String method = Reflection.text(source, "methodName");
        String shown = method.isEmpty() ? (String) Reflection.call(test, "getDisplayName") : method + rounds;
        return new TestName(Reflection.text(source, "className"), method, shown);
    }

    /**
     * Names a TestNG test, given its result and its method. The rows of a data provider are numbered from 1, as the
     * Platform's are.
     */
    static TestName onTestNg(Object result, Object test) {
        String method = (String) Reflection.call(test, "getMethodName");
        Class<?> type = (Class<?>) Reflection.call(Reflection.call(test, "getTestClass"), "getRealClass");
        Object[] parameters = (Object[]) Reflection.field(result, "m_parameters");
        Object row = Reflection.either(result, "m_parameterIndex", "parameterIndex");
        boolean hasRow = parameters != null && parameters.length > 0 && row != null;
        return new TestName(
                type.getName(), method, hasRow ? method + "[#" + (((Number) row).intValue() + 1) + "]" : method);
    }

    /** Names a JUnit 4 test, given its display name, which has the form method(class). */
    static TestName onVintage(String name) {
        int open = name.endsWith(")") ? name.lastIndexOf('(') : -1;
        String shown = open < 0 ? name : name.substring(0, open);
        return new TestName(open < 0 ? "" : name.substring(open + 1, name.length() - 1), shown, shown);
    }
}
