package rootline.memory;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Method;
import java.security.ProtectionDomain;
import java.util.Arrays;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;

/** Writes the bodies of {@link Raw}. */
public final class RawBinder implements ClassFileTransformer, Opcodes {
    private static final String RAW = "rootline/memory/Raw";
    private static final String[][] OLDER_NAMES = {
        {"getReference", "getObject"},
        {"putLongRelease", "putOrderedLong"},
        {"putIntRelease", "putOrderedInt"},
        {"compareAndSetInt", "compareAndSwapInt"}
    };

    private static boolean bound;

    private final Method[] offered;
    private final Type unsafe;

    private RawBinder(Class<?> unsafe) {
        this.offered = unsafe.getMethods();
        this.unsafe = Type.getType(unsafe);
    }

    /** Loads {@link Raw} with its method bodies. This must precede any other use of the package. */
    public static void bind(Instrumentation jvm) throws ReflectiveOperationException {
        if (bound) {
            return;
        }
        bound = true;
        Modules.open(jvm, "java.lang", "java.lang.reflect", "jdk.internal.misc", "jdk.internal.loader");
        // From JDK 24 on, sun.misc.Unsafe prints a warning.
        RawBinder binder = new RawBinder(Class.forName(Modules.EXIST ? "jdk.internal.misc.Unsafe" : "sun.misc.Unsafe"));
        jvm.addTransformer(binder);
        try {
            Class.forName(RAW.replace('/', '.'));
        } finally {
            jvm.removeTransformer(binder);
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (!RAW.equals(name)) {
            return null;
        }
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        ClassVisitor filler = new ClassVisitor(ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String method, String type, String generic, String[] thrown) {
                MethodVisitor code = super.visitMethod(access & ~ACC_NATIVE, method, type, generic, thrown);
                if (method.equals("refersTo")) {
                    forwardRefersTo(code);
                } else if ((access & ACC_NATIVE) != 0) {
                    forward(code, method, type);
                }
                return code;
            }
        };
        new ClassReader(bytes).accept(filler, 0);
        writer.visitField(ACC_PRIVATE | ACC_STATIC | ACC_FINAL, "UNSAFE", unsafe.getDescriptor(), null, null);
        MethodVisitor code = writer.visitMethod(ACC_STATIC, "<clinit>", "()V", null, null);
        code.visitMethodInsn(INVOKESTATIC, unsafe.getInternalName(), "getUnsafe", "()" + unsafe.getDescriptor(), false);
        code.visitFieldInsn(PUTSTATIC, RAW, "UNSAFE", unsafe.getDescriptor());
        code.visitInsn(RETURN);
        code.visitMaxs(0, 0);
        return writer.toByteArray();
    }

    private static void forwardRefersTo(MethodVisitor code) {
        code.visitVarInsn(ALOAD, 0);
        code.visitVarInsn(ALOAD, 1);
        code.visitMethodInsn(INVOKEVIRTUAL, "java/lang/ref/Reference", "refersTo", "(Ljava/lang/Object;)Z", false);
        code.visitInsn(IRETURN);
        code.visitMaxs(0, 0);
    }

    /** Writes a method body that passes its arguments to Unsafe's method of the same name. */
    private void forward(MethodVisitor code, String name, String descriptor) {
        Type[] parameters = Type.getArgumentTypes(descriptor);
        Method target = find(name, parameters);
        code.visitFieldInsn(GETSTATIC, RAW, "UNSAFE", unsafe.getDescriptor());
        int local = 0;
        for (Type parameter : parameters) {
            code.visitVarInsn(parameter.getOpcode(ILOAD), local);
            local += parameter.getSize();
        }
        code.visitMethodInsn(
                INVOKEVIRTUAL, unsafe.getInternalName(), target.getName(), Type.getMethodDescriptor(target), false);
        Type result = Type.getReturnType(descriptor);
        if (result.getSort() == Type.LONG && target.getReturnType() == int.class) {
            code.visitInsn(I2L);
        }
        code.visitInsn(result.getOpcode(IRETURN));
        code.visitMaxs(0, 0);
    }

    /** Returns Unsafe's method with a name, or with the name that older JDKs use. */
    private Method find(String name, Type[] parameters) {
        for (Method method : offered) {
            if (method.getName().equals(name) && Arrays.equals(Type.getArgumentTypes(method), parameters)) {
                return method;
            }
        }
        for (String[] pair : OLDER_NAMES) {
            if (pair[0].equals(name)) {
                return find(pair[1], parameters);
            }
        }
        throw new IllegalStateException("Unsafe has no " + name);
    }
}
