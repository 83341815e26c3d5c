package rootline.agent;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import java.util.Arrays;
import java.util.Map;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import rootline.memory.Reflection;
import rootline.scope.Settings;

/**
 * Makes Gradle's client keep the agent out of its daemon, which outlives the run. An init script gives the agent to the
 * JVMs that the build starts instead.
 */
public final class Gradle implements ClassFileTransformer, Opcodes {
    private static final String OPTIONS = "JAVA_TOOL_OPTIONS";
    private static String[] added;

    private Gradle() {}

    /**
     * Removes the agent from this JVM's JAVA_TOOL_OPTIONS, and has Gradle's main method rewritten to add the init
     * script.
     */
    static void redirect(Settings settings, Instrumentation jvm) {
        String option = settings.one("option");
        String rest = System.getenv(OPTIONS) == null
                ? ""
                : System.getenv(OPTIONS).replace(option, "").trim();
        @SuppressWarnings("unchecked")
        Map<String, String> environment = (Map<String, String>) Reflection.field(System.getenv(), "m");
        if (rest.isEmpty()) {
            environment.remove(OPTIONS);
        } else {
            environment.put(OPTIONS, rest);
        }
        added = new String[] {"--init-script", settings.one("script"), "-Drootline.agent=" + option};
        jvm.addTransformer(new Gradle());
    }

    /**
     * Returns Gradle's arguments with those for the init script in front. Instrumented code calls this at the start of
     * main.
     */
    public static String[] arguments(String[] given) {
        String[] all = Arrays.copyOf(added, added.length + given.length);
        System.arraycopy(given, 0, all, added.length, given.length);
        return all;
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (!"org/gradle/launcher/GradleMain".equals(name)) {
            return null;
        }
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        ClassVisitor changer = new ClassVisitor(ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String method, String type, String generic, String[] thrown) {
                MethodVisitor code = super.visitMethod(access, method, type, generic, thrown);
                if (method.equals("main")) {
                    code.visitVarInsn(ALOAD, 0);
                    code.visitMethodInsn(
                            INVOKESTATIC,
                            "rootline/agent/Gradle",
                            "arguments",
                            "([Ljava/lang/String;)[Ljava/lang/String;",
                            false);
                    code.visitVarInsn(ASTORE, 0);
                }
                return code;
            }
        };
        new ClassReader(bytes).accept(changer, 0);
        return writer.toByteArray();
    }
}
