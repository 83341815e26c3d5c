package rootline.weave;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;

/** Applies one mutation at a time to the loaded classes of a JVM that records nothing. */
public final class MutationSwitcher implements ClassFileTransformer {
    /** True if the changed line has run. */
    public static volatile boolean reached;
    /** Makes the changed line throw, which ends most loops that a mutation has made endless. */
    public static volatile boolean overdue;

    private final Instrumentation jvm;
    private volatile Force force;
    private volatile String className = "";

    public MutationSwitcher(Instrumentation jvm) {
        this.jvm = jvm;
        jvm.addTransformer(this, true);
    }

    /**
     * Notes that the changed line runs, and throws if the experiment is overdue. Instrumented code calls this before
     * that line.
     */
    public static void reach() {
        reached = true;
        if (overdue) {
            throw new AssertionError("the experiment has run out of time");
        }
    }

    /** Replaces the last mutation with another, or with none if the order is null. */
    public void change(String order, String owner) throws UnmodifiableClassException {
        List<Class<?>> concerned = new ArrayList<>();
        for (Class<?> type : jvm.getAllLoadedClasses()) {
            if (type.getName().equals(owner) || type.getName().equals(className)) {
                concerned.add(type);
            }
        }
        force = order == null ? null : new Force(order);
        className = owner;
        reached = false;
        if (!concerned.isEmpty()) {
            jvm.retransformClasses(concerned.toArray(new Class<?>[0]));
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (loader == null || !className.replace('.', '/').equals(name)) {
            return null;
        }
        ClassNode type = new ClassNode();
        new ClassReader(bytes).accept(type, ClassReader.EXPAND_FRAMES);
        Places places = new Places();
        for (MethodNode method : type.methods) {
            try {
                Code code = new Code(name, type.version, method);
                if (force.make(code, places)) {
                    insertReachCalls(code);
                }
            } catch (Flow.Obstacle e) {
                // The mutation may fit another method on that line.
                continue;
            }
        }
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        type.accept(writer);
        return writer.toByteArray();
    }

    private void insertReachCalls(Code code) throws Flow.Obstacle {
        Flow flow = new Flow(code);
        for (AbstractInsnNode node : flow.instructions.toArray()) {
            if (node instanceof LineNumberNode && ((LineNumberNode) node).line == force.line) {
                InsnList call = new InsnList();
                call.add(new MethodInsnNode(Opcodes.INVOKESTATIC, "rootline/weave/MutationSwitcher", "reach", "()V"));
                flow.precede(Code.real(node), call);
            }
        }
    }
}
