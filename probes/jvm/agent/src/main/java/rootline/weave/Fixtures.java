package rootline.weave;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.MethodNode;

/**
 * Makes a test class set up once and never tear down, however often it runs. What it closes at its end often cannot be
 * opened again.
 */
public final class Fixtures implements ClassFileTransformer {
    private final Instrumentation jvm;
    /** The class and those that it extends. */
    private final Set<String> held = ConcurrentHashMap.newKeySet();

    private volatile boolean isSetUp;

    /** Installs the transformer for a test class, which must not have been loaded. */
    public Fixtures(Instrumentation jvm, String testClass) {
        this.jvm = jvm;
        held.add(testClass.replace('.', '/'));
        jvm.addTransformer(this, true);
    }

    /**
     * Empties the class's set-up methods too, so that later runs keep what the first run has set up. It is called after
     * that run.
     */
    public void keep() throws UnmodifiableClassException {
        isSetUp = true;
        for (Class<?> type : jvm.getAllLoadedClasses()) {
            if (type.getClassLoader() != null && held.contains(type.getName().replace('.', '/'))) {
                jvm.retransformClasses(type);
            }
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (loader == null || name == null || !held.contains(name)) {
            return null;
        }
        ClassNode type = new ClassNode();
        new ClassReader(bytes).accept(type, 0);
        held.add(type.superName);
        for (MethodNode method : type.methods) {
            if ((method.access & Opcodes.ACC_STATIC) != 0 && method.desc.endsWith(")V") && isLeftOut(method)) {
                method.instructions.clear();
                method.instructions.add(new InsnNode(Opcodes.RETURN));
                method.tryCatchBlocks.clear();
                method.localVariables = null;
            }
        }
        ClassWriter writer = new ClassWriter(0);
        type.accept(writer);
        return writer.toByteArray();
    }

    /** Returns whether a method is to be emptied: a class's tear-down always, and its set-up after the first run. */
    private boolean isLeftOut(MethodNode method) {
        for (int i = 0; method.visibleAnnotations != null && i < method.visibleAnnotations.size(); i++) {
            AnnotationNode annotation = method.visibleAnnotations.get(i);
            if (annotation.desc.matches(
                    "Lorg/junit/(.*/)?" + (isSetUp ? "(Before|After)" : "After") + "(All|Class);")) {
                return true;
            }
        }
        return false;
    }
}
