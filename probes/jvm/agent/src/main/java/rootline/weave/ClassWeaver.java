package rootline.weave;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.AnnotationNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import rootline.calls.Function;
import rootline.hooks.HookPoint;
import rootline.scope.Origin;
import rootline.scope.Scope;

/** Passes each method that is in scope or has a hook to the weavers. Any other method is copied as it is. */
final class ClassWeaver extends ClassVisitor implements Opcodes {
    /** True if some method has changed. */
    boolean changed;

    private final ClassWriter writer;
    private final Job job;
    private final Places places = new Places();
    private String name;
    private int version;
    private int access;
    private String[] interfaces;
    private String sourceName;
    private String enclosing = "";
    private boolean isInner;
    /** The class's source file, or null if the class is out of scope. */
    private String file;

    private boolean decided;

    /** What is to be done with a class. */
    static final class Job {
        Scope scope;
        Interfaces interfaces;
        /** Where the class came from, or null if its name rules it out of scope. */
        Origin origin;
        /** For a proxy, the interface in scope that it stands for. */
        Interfaces.Declared proxied;

        List<HookPoint> points;
        List<Force> forces;
        List<MutationSurvey> surveys;
        List<String> zoomed;
        /** By a method's name and descriptor, the level of each method that has proved too large for all probes. */
        Map<String, ProbeLevel> levels;
    }

    ClassWeaver(ClassWriter writer, Job job) {
        super(ASM9, writer);
        this.writer = writer;
        this.job = job;
    }

    @Override
    public void visit(int major, int flags, String own, String signature, String superName, String[] implemented) {
        version = major;
        access = flags;
        name = own;
        interfaces = implemented;
        super.visit(major, flags, own, signature, superName, implemented);
    }

    @Override
    public void visitSource(String source, String debug) {
        sourceName = source;
        super.visitSource(source, debug);
    }

    @Override
    public void visitOuterClass(String outer, String method, String descriptor) {
        enclosing = method == null ? "" : declaredMethodName(outer, method);
        super.visitOuterClass(outer, method, descriptor);
    }

    @Override
    public void visitInnerClass(String inner, String outer, String simple, int flags) {
        isInner |= inner.equals(name);
        super.visitInnerClass(inner, outer, simple, flags);
    }

    /**
     * Returns whether the class was made at run time. Such a class is synthetic, names no real source file, or has a
     * dollar sign that no outer class accounts for.
     */
    private boolean isGenerated() {
        if (sourceName == null) {
            return name.contains("$") && !isInner;
        }
        return !sourceName.contains(".") || name.contains("_$$_") || (access & ACC_SYNTHETIC) != 0;
    }

    /**
     * Finds the class's source file, which puts the class in scope, and then registers the class with the interfaces.
     */
    private void decideScopeOnce() {
        if (!decided && job.origin != null && !isGenerated()) {
            file = job.scope.fileOf(name, sourceName, job.origin);
            if (file != null) {
                job.interfaces.add(name, access, interfaces, file);
            }
        }
        decided = true;
    }

    @Override
    public void visitEnd() {
        decideScopeOnce();
        super.visitEnd();
    }

    @Override
    public MethodVisitor visitMethod(int flags, String method, String descriptor, String signature, String[] thrown) {
        decideScopeOnce();
        boolean hasCode = (flags & (ACC_ABSTRACT | ACC_NATIVE)) == 0;
        boolean written = (flags & ACC_SYNTHETIC) == 0 || method.startsWith("lambda$") || method.contains("$lambda");
        final HookPoint point = hasCode && (flags & ACC_BRIDGE) == 0 && !isGenerated()
                ? HookPoint.find(job.points, method, descriptor)
                : null;
        final boolean recorded =
                file != null && written || job.proxied != null && job.proxied.shows(method, descriptor);
        if (point == null && !recorded) {
            return super.visitMethod(flags, method, descriptor, signature, thrown);
        }
        return new MethodNode(ASM9, flags, method, descriptor, signature, thrown) {
            @Override
            public void visitEnd() {
                if (lacksFrames(this)) {
                    // By default ASM takes the size of the operand stack from the frames. This has it follow the jumps.
                    writer.setFlags(ClassWriter.COMPUTE_MAXS);
                }
                weave(this, recorded, point);
                accept(writer);
            }
        };
    }

    /**
     * Returns whether a method has branches and no stack map frames. HotSpot may keep none for a class that it does not
     * verify, such as the JDK's own (JDK-8228604).
     */
    private static boolean lacksFrames(MethodNode method) {
        boolean branches = !method.tryCatchBlocks.isEmpty();
        for (AbstractInsnNode instruction : method.instructions) {
            if (instruction instanceof FrameNode) {
                return false;
            }
            branches |= instruction instanceof JumpInsnNode;
        }
        return branches;
    }

    /** Applies surveys, forced changes, call probes and a hook to one method, as far as its probe level allows. */
    private void weave(MethodNode method, boolean recorded, HookPoint point) {
        if (file != null && (access & ACC_INTERFACE) != 0) {
            job.interfaces.declare(name, method);
        }
        ProbeLevel level = job.levels.getOrDefault(method.name + method.desc, ProbeLevel.FULL);
        if (method.instructions.size() == 0 || level == ProbeLevel.NONE) {
            return;
        }
        changed = true;
        if (level == ProbeLevel.ENTRY_NOTE) {
            method.instructions.insert(new MethodInsnNode(
                    INVOKESTATIC, "rootline/calls/Probe", "enterUnrecorded", "(Ljava/lang/String;)V"));
            method.instructions.insert(new LdcInsnNode(ProbeLevel.unrecordedNote(name, method.name)));
            return;
        }
        if (recorded) {
            for (int i = 0; file != null && i < job.surveys.size(); i++) {
                job.surveys.get(i).offer(file, new Code(name, version, method), places);
            }
            for (Force force : job.forces) {
                if (file != null && force.concerns(file)) {
                    force.apply(new Code(name, version, method), places);
                }
            }
            Function function = describe(method);
            boolean zoomed = file != null && level == ProbeLevel.FULL && StepWeaver.isNamed(function, job.zoomed);
            new CallWeaver(new Code(name, version, method)).weave(function, level == ProbeLevel.FULL, zoomed);
            method.maxLocals++;
        }
        if (point != null) {
            HookWeaver.weave(new Code(name, version, method), point);
        }
    }

    /** Returns a new function with a method's names, its source file and whether it is a test. */
    private Function describe(MethodNode method) {
        Function function = new Function();
        function.method = method.name;
        function.descriptor = method.desc;
        if (file == null) {
            job.proxied.describe(function);
            return function;
        }
        function.className = name.replace('/', '.');
        function.file = file;
        function.isTest = Scope.isTest(file) || hasTestAnnotation(method);
        function.owner = enclosing.isEmpty() && method.name.startsWith("lambda$")
                ? declaredMethodName(name, method.name)
                : enclosing;
        if (function.isOwn()) {
            function.outside = packagesCalledOutOfScope(method);
        }
        return function;
    }

    /**
     * Returns a method's full name, or for a lambda's body that of the method around it, which javac puts in the body's
     * name.
     */
    private static String declaredMethodName(String type, String method) {
        String declared = method;
        if (method.startsWith("lambda$") && method.lastIndexOf('$') > "lambda$".length()) {
            declared = method.substring("lambda$".length(), method.lastIndexOf('$'));
            declared = declared.equals("new") ? "<init>" : declared.equals("static") ? "<clinit>" : declared;
        }
        return type.replace('/', '.') + "." + declared;
    }

    private static boolean hasTestAnnotation(MethodNode method) {
        for (AnnotationNode annotation :
                method.visibleAnnotations == null ? new ArrayList<AnnotationNode>() : method.visibleAnnotations) {
            if (annotation.desc.startsWith("Lorg/junit/")) {
                return true;
            }
        }
        return false;
    }

    private String[] packagesCalledOutOfScope(MethodNode method) {
        Set<String> packages = new TreeSet<>();
        for (AbstractInsnNode instruction : method.instructions) {
            String called = instruction instanceof MethodInsnNode
                    ? job.scope.outside(((MethodInsnNode) instruction).owner)
                    : null;
            if (called != null) {
                packages.add(called);
            }
        }
        return packages.toArray(new String[0]);
    }
}
