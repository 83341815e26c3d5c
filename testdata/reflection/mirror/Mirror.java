package mirror;

import java.io.ObjectStreamClass;
import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.AnnotatedParameterizedType;
import java.lang.reflect.AnnotatedType;
import java.lang.reflect.Executable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.lang.reflect.TypeVariable;
import java.util.Arrays;
import java.util.concurrent.Callable;

/** Writes down all that reflection sees of a class, in the order in which reflection gives it. */
final class Mirror {
    /** The methods of Class that need no further description. Some are only in later JDKs. */
    private static final String[] GETTERS = ("toGenericString getModifiers getGenericSuperclass getGenericInterfaces"
                    + " getDeclaredClasses getDeclaringClass getEnclosingClass getEnclosingMethod"
                    + " getEnclosingConstructor getSimpleName getCanonicalName isAnonymousClass isLocalClass"
                    + " isMemberClass isSynthetic getNestHost getNestMembers isRecord isSealed getPermittedSubclasses"
                    + " getMethods getConstructors getFields")
            .split(" ");

    private final StringBuilder out = new StringBuilder();

    @Override
    public String toString() {
        return out.toString();
    }

    void describe(Class<?> type) {
        line("class", type.getName());
        for (String getter : GETTERS) {
            attempt(getter, () -> get(type, getter));
        }
        annotations(type);
        variables(type.getTypeParameters());
        types("extends", type.getAnnotatedSuperclass());
        types("implements", type.getAnnotatedInterfaces());
        attempt("members", () -> members(type));
        attempt("components", () -> components(type));
    }

    private Object members(Class<?> type) {
        for (Field field : type.getDeclaredFields()) {
            line("field", field.toGenericString(), field.getModifiers());
            annotations(field);
            types("type", field.getAnnotatedType());
        }
        Arrays.stream(type.getDeclaredConstructors()).forEach(this::executable);
        Arrays.stream(type.getDeclaredMethods()).forEach(this::executable);
        ObjectStreamClass serial = ObjectStreamClass.lookup(type);
        return serial == null ? "not serializable" : serial.getSerialVersionUID();
    }

    private Object components(Class<?> type) throws ReflectiveOperationException {
        Object[] components = (Object[]) get(type, "getRecordComponents");
        for (Object component : components == null ? new Object[0] : components) {
            line("component", component, get(component, "getGenericSignature"), get(component, "getAccessor"));
            annotations((AnnotatedElement) component);
            types("type", (AnnotatedType) get(component, "getAnnotatedType"));
        }
        return "end";
    }

    private void executable(Executable executable) {
        line("executable", executable.toGenericString(), executable.getModifiers());
        annotations(executable);
        variables(executable.getTypeParameters());
        line("parameter annotations", (Object[]) executable.getParameterAnnotations());
        types("returns", executable.getAnnotatedReturnType());
        types("receiver", executable.getAnnotatedReceiverType());
        types("takes", executable.getAnnotatedParameterTypes());
        types("throws", executable.getAnnotatedExceptionTypes());
        if (executable instanceof Method) {
            line("default", ((Method) executable).getDefaultValue());
        }
        for (Parameter parameter : executable.getParameters()) {
            line("parameter", parameter.getName(), parameter.isNamePresent(), parameter.getModifiers());
        }
    }

    private void variables(TypeVariable<?>[] variables) {
        for (TypeVariable<?> variable : variables) {
            annotations(variable);
            types("bounds of " + variable, variable.getAnnotatedBounds());
        }
    }

    private void types(String label, AnnotatedType... types) {
        for (AnnotatedType type : types) {
            if (type != null) {
                line(label, type.getType(), type.getAnnotations());
            }
            if (type instanceof AnnotatedParameterizedType) {
                types("argument", ((AnnotatedParameterizedType) type).getAnnotatedActualTypeArguments());
            }
        }
    }

    private void annotations(AnnotatedElement element) {
        for (Annotation annotation : element.getAnnotations()) {
            line("annotation", annotation);
        }
    }

    private static Object get(Object target, String getter) throws ReflectiveOperationException {
        try {
            return target.getClass().getMethod(getter).invoke(target);
        } catch (NoSuchMethodException e) {
            return null;
        }
    }

    private void attempt(String label, Callable<Object> view) {
        try {
            line(label, view.call());
        } catch (InvocationTargetException e) {
            line(label, e.getCause().getClass());
        } catch (Exception | LinkageError e) {
            line(label, e.getClass());
        }
    }

    private void line(String label, Object... values) {
        out.append(label).append(' ').append(Arrays.deepToString(values)).append('\n');
    }
}
