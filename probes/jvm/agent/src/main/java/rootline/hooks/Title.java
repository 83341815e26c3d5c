package rootline.hooks;

import rootline.memory.Peek;
import rootline.values.Names;

/** What a test is called. */
public final class Title {
    public final String className;
    public final String name;
    /** Is as Maven's -Dtest takes it. */
    public final String selector;

    private Title(String className, String method, String shown) {
        String simple = Names.withoutPackage(className);
        this.className = className;
        name = simple.isEmpty() || simple.equals(shown) ? shown : simple + "." + shown;
        selector = method.isEmpty() ? className : className + "#" + method;
    }

    /** Takes the Platform's descriptor or identifier of a test, and the nearest source that names a class. */
    public static Title onPlatform(Object test, Object source) {
        String id = Peek.call(test, "getUniqueId").toString();
        StringBuilder rounds = new StringBuilder();
        for (int at = id.indexOf(":#"); at >= 0; at = id.indexOf(":#", at + 1)) {
            rounds.append('[').append(id, at + 2, id.indexOf(']', at) + 1);
        }
        String method = Peek.text(source, "methodName");
        String shown = method.isEmpty() ? (String) Peek.call(test, "getDisplayName") : method + rounds;
        return new Title(Peek.text(source, "className"), method, shown);
    }

    /** Takes TestNG's result and its method. The rows of a data provider are numbered from 1, as the Platform's are. */
    static Title onTestNg(Object result, Object test) {
        String method = (String) Peek.call(test, "getMethodName");
        Class<?> type = (Class<?>) Peek.call(Peek.call(test, "getTestClass"), "getRealClass");
        Object[] parameters = (Object[]) Peek.field(result, "m_parameters");
        Object row = Peek.either(result, "m_parameterIndex", "parameterIndex");
        boolean hasRow = parameters != null && parameters.length > 0 && row != null;
        return new Title(
                type.getName(), method, hasRow ? method + "[#" + (((Number) row).intValue() + 1) + "]" : method);
    }

    /** Takes JUnit 4's display name. */
    static Title onVintage(String name) {
        int open = name.endsWith(")") ? name.lastIndexOf('(') : -1;
        String shown = open < 0 ? name : name.substring(0, open);
        return new Title(open < 0 ? "" : name.substring(open + 1, name.length() - 1), shown, shown);
    }
}
