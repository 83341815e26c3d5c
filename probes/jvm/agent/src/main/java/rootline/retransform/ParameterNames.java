package rootline.retransform;

import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.HashMap;
import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;
import rootline.memory.ConstantPool;
import rootline.memory.Modules;
import rootline.memory.Reflection;

/**
 * The MethodParameters attributes of a loaded class, which HotSpot drops in a retransformation before JDK 19
 * (JDK-8240908). They are read by reflection, as a class may have no class file, or one that has changed since.
 */
final class ParameterNames {
    private static final int FIXED_IN = 19;

    /** By a method's name and descriptor. */
    private final Map<String, Parameter[]> parameters = new HashMap<>();
    /** Why reflection could not list the methods, or null. */
    private Throwable unreadable;

    /** A class has parameter names that the JVM has dropped, and that could not be read beforehand. */
    static final class UnreadableException extends Exception {
        private static final long serialVersionUID = 1;

        UnreadableException(Throwable cause) {
            super("this JVM would lose its parameter names, which cannot be read: " + cause);
        }
    }

    private ParameterNames() {}

    /** Reads a class's parameter names, if this JVM would drop them. A failure is kept for {@link #restore}. */
    static ParameterNames of(Class<?> type) {
        ParameterNames names = new ParameterNames();
        try {
            if (Modules.VERSION < FIXED_IN) {
                names.read(type);
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            names.unreadable = e;
        }
        return names;
    }

    private void read(Class<?> type) throws ReflectiveOperationException {
        // The public getParameters makes up names where there are none, and rejects some that compilers write.
        Method attribute = Executable.class.getDeclaredMethod("getParameters0");
        attribute.setAccessible(true);
        for (Method method : type.getDeclaredMethods()) {
            keep(method.getName() + Type.getMethodDescriptor(method), attribute.invoke(method));
        }
        for (Constructor<?> constructor : type.getDeclaredConstructors()) {
            keep("<init>" + Type.getConstructorDescriptor(constructor), attribute.invoke(constructor));
        }
    }

    private void keep(String method, Object attribute) {
        if (attribute != null) {
            parameters.put(method, (Parameter[]) attribute);
        }
    }

    /** Returns a class file in which each method has the attribute that it had when the names were read. */
    byte[] restore(byte[] bytes) throws UnreadableException {
        if (unreadable != null) {
            checkNoneAreLost(bytes);
            return bytes;
        }
        if (parameters.isEmpty()) {
            return bytes;
        }
        ClassReader reader = new ClassReader(bytes);
        ClassWriter writer = new ClassWriter(reader, 0);
        reader.accept(
                new ClassVisitor(Opcodes.ASM9, writer) {
                    @Override
                    public MethodVisitor visitMethod(
                            int access, String name, String descriptor, String signature, String[] thrown) {
                        MethodVisitor method = super.visitMethod(access, name, descriptor, signature, thrown);
                        Parameter[] known = parameters.get(name + descriptor);
                        return known == null ? method : replaceParameters(method, known);
                    }
                },
                0);
        return writer.toByteArray();
    }

    private static MethodVisitor replaceParameters(MethodVisitor method, Parameter[] known) {
        for (Parameter parameter : known) {
            method.visitParameter((String) Reflection.field(parameter, "name"), parameter.getModifiers());
        }
        return new MethodVisitor(Opcodes.ASM9, method) {
            @Override
            public void visitParameter(String name, int access) {}
        };
    }

    /**
     * Throws if the JVM has dropped a class's parameter names. The attribute's name then stays in the constant pool,
     * though no method has the attribute.
     */
    private void checkNoneAreLost(byte[] bytes) throws UnreadableException {
        ClassReader reader = new ClassReader(bytes);
        if (ConstantPool.hasText(reader, "MethodParameters") && !hasParameters(reader)) {
            throw new UnreadableException(unreadable);
        }
    }

    private static boolean hasParameters(ClassReader reader) {
        ClassNode type = new ClassNode();
        reader.accept(type, ClassReader.SKIP_CODE);
        for (MethodNode method : type.methods) {
            if (method.parameters != null) {
                return true;
            }
        }
        return false;
    }
}
