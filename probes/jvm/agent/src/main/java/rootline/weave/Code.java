package rootline.weave;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.IntInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LdcInsnNode;
import org.objectweb.asm.tree.LocalVariableNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;

/**
 * A method's code, with the edits that the call weaver and the hook weaver share. Stack map frames are amended in
 * place, since computing them would load classes.
 */
final class Code implements Opcodes {
    final String owner;
    final MethodNode method;
    final boolean hasFrames;
    final boolean isStatic;
    final boolean isConstructor;
    final Type[] parameters;
    /** The index of the local variable that the weaver adds. */
    final int local;

    private final int version;
    private String localType;

    Code(String owner, int version, MethodNode method) {
        this.owner = owner;
        this.method = method;
        this.version = version;
        hasFrames = (version & 0xffff) >= V1_6;
        isStatic = (method.access & ACC_STATIC) != 0;
        isConstructor = method.name.equals("<init>");
        parameters = Type.getArgumentTypes(method.desc);
        local = method.maxLocals;
    }

    /** Returns the code of another method of the same class. */
    Code with(MethodNode other) {
        return new Code(owner, version, other);
    }

    /** Returns an instruction that pushes an int. */
    static AbstractInsnNode constant(int value) {
        if (value >= 0 && value <= 5) {
            return new InsnNode(ICONST_0 + value);
        }
        return value == (short) value ? new IntInsnNode(SIPUSH, value) : new LdcInsnNode(value);
    }

    static boolean isReturn(AbstractInsnNode instruction) {
        return instruction.getOpcode() >= IRETURN && instruction.getOpcode() <= RETURN;
    }

    /** Returns the first instruction from a node on, past labels, lines and frames, or null at the method's end. */
    static AbstractInsnNode real(AbstractInsnNode from) {
        AbstractInsnNode at = from;
        while (at != null && at.getOpcode() < 0) {
            at = at.getNext();
        }
        return at;
    }

    /** Returns the local that a parameter arrives in. */
    int localOf(int parameter) {
        int index = isStatic ? 0 : 1;
        for (int i = 0; i < parameter; i++) {
            index += parameters[i].getSize();
        }
        return index;
    }

    /** Returns whether the method stores to the local with an index. */
    boolean assigns(int index) {
        for (AbstractInsnNode instruction : method.instructions) {
            int opcode = instruction.getOpcode();
            if (opcode >= ISTORE && opcode <= ASTORE) {
                int target = ((VarInsnNode) instruction).var;
                if (target == index || target + 1 == index && (opcode == LSTORE || opcode == DSTORE)) {
                    return true;
                }
            }
        }
        return false;
    }

    List<LocalVariableNode> variables() {
        return method.localVariables == null ? Collections.<LocalVariableNode>emptyList() : method.localVariables;
    }

    /** Returns the variable that a local is from the method's start, or null if the class does not say. */
    LocalVariableNode variable(int index) {
        LocalVariableNode first = null;
        for (LocalVariableNode variable : variables()) {
            InsnList all = method.instructions;
            if (variable.index == index && (first == null || all.indexOf(variable.start) < all.indexOf(first.start))) {
                first = variable;
            }
        }
        return first;
    }

    /**
     * Inserts code at the method's start, and stores the object that it leaves in the weaver's local. Every stack map
     * frame gets that local.
     */
    void begin(InsnList code, String type) {
        localType = type;
        for (AbstractInsnNode node : method.instructions) {
            if (node instanceof FrameNode) {
                addLocal(((FrameNode) node).local);
            }
        }
        code.add(new VarInsnNode(ASTORE, local));
        method.instructions.insert(code);
    }

    /** Appends the weaver's local to a frame's locals, after any padding. */
    private void addLocal(List<Object> locals) {
        int size = 0;
        for (Object type : locals) {
            size += type == LONG || type == DOUBLE ? 2 : 1;
        }
        for (; size < local; size++) {
            locals.add(TOP);
        }
        locals.add(localType);
    }

    /**
     * Passes each exception that leaves the method to a static method, with the weaver's local. The verifier wants
     * separate handlers for a constructor's code before and after it calls another, and none around that call.
     */
    void guard(AbstractInsnNode after, String type, String name) {
        LabelNode[] handlers = new LabelNode[2];
        InsnList tail = new InsnList();
        List<Object> known = lastingLocals();
        boolean early = isConstructor;
        int made = 0;
        LabelNode start = null;
        for (AbstractInsnNode at = after.getNext(); at != null; at = at.getNext()) {
            boolean wasEarly = early;
            boolean delegates = false;
            if (isConstructor && at instanceof FrameNode) {
                early = ((FrameNode) at).local.contains(UNINITIALIZED_THIS);
                made = countUnconstructed((FrameNode) at);
            } else if (at.getOpcode() == NEW) {
                made++;
            } else if (at.getOpcode() == INVOKESPECIAL && ((MethodInsnNode) at).name.equals("<init>")) {
                delegates = early && made == 0;
                early &= !delegates;
                made = Math.max(made - 1, 0);
            }
            if (start != null && early != wasEarly) {
                cover(start, labelBefore(at), handlers, wasEarly);
                start = null;
            }
            if (start == null && at.getOpcode() >= 0 && !delegates) {
                start = labelBefore(at);
            }
        }
        if (start != null) {
            LabelNode end = new LabelNode();
            tail.add(end);
            cover(start, end, handlers, early);
        }
        for (int i = 0; i < handlers.length; i++) {
            if (handlers[i] != null) {
                tail.add(handler(
                        handlers[i],
                        known,
                        i == 1,
                        new MethodInsnNode(INVOKESTATIC, type, name, "(Ljava/lang/Throwable;L" + localType + ";)V")));
            }
        }
        method.instructions.add(tail);
    }

    private LabelNode labelBefore(AbstractInsnNode node) {
        LabelNode label = new LabelNode();
        method.instructions.insertBefore(node, label);
        return label;
    }

    /** Counts the objects that have been made and not yet constructed. */
    private static int countUnconstructed(FrameNode frame) {
        Set<Object> labels = new HashSet<>();
        List<Object> all = new ArrayList<>(frame.local);
        all.addAll(frame.stack);
        for (Object type : all) {
            if (type instanceof LabelNode) {
                labels.add(type);
            }
        }
        return labels.size();
    }

    /**
     * Adds a range of code to a catch-all handler. Early code, which precedes a constructor's call of another, has its
     * own handler.
     */
    private void cover(LabelNode start, LabelNode end, LabelNode[] handlers, boolean early) {
        int which = early ? 1 : 0;
        if (handlers[which] == null) {
            handlers[which] = new LabelNode();
        }
        method.tryCatchBlocks.add(new TryCatchBlockNode(start, end, handlers[which], null));
    }

    /** Returns the code of a catch-all handler, which reports the exception and throws it again. */
    private InsnList handler(LabelNode label, List<Object> known, boolean early, MethodInsnNode report) {
        InsnList code = new InsnList();
        code.add(label);
        if (hasFrames) {
            List<Object> locals = new ArrayList<>(known);
            if (early) {
                locals.set(0, UNINITIALIZED_THIS);
            }
            addLocal(locals);
            code.add(new FrameNode(F_NEW, locals.size(), locals.toArray(), 1, new Object[] {"java/lang/Throwable"}));
        }
        code.add(new InsnNode(DUP));
        code.add(new VarInsnNode(ALOAD, local));
        code.add(report);
        code.add(new InsnNode(ATHROW));
        return code;
    }

    /** Returns the types that the receiver and the parameters keep throughout. Byte Buddy, and so Mockito, needs them in each frame. */
    private List<Object> lastingLocals() {
        List<Object> types = new ArrayList<>();
        if (!isStatic) {
            types.add(isConstructor || keepsType(0, owner) ? owner : TOP);
        }
        for (int i = 0; i < parameters.length; i++) {
            Object type = frameType(parameters[i]);
            if (keepsType(localOf(i), type)) {
                types.add(type);
            } else {
                types.addAll(Collections.nCopies(parameters[i].getSize(), TOP));
            }
        }
        return types;
    }

    /** Returns how a stack map frame represents a type. */
    static Object frameType(Type type) {
        switch (type.getSort()) {
            case Type.OBJECT:
            case Type.ARRAY:
                return type.getInternalName();
            case Type.LONG:
                return LONG;
            case Type.FLOAT:
                return FLOAT;
            case Type.DOUBLE:
                return DOUBLE;
            default:
                return INTEGER;
        }
    }

    /**
     * Returns whether a parameter's local keeps its type throughout. An optimiser may reuse the local for something
     * else.
     */
    private boolean keepsType(int index, Object type) {
        for (AbstractInsnNode node : method.instructions) {
            if (node instanceof FrameNode && !type.equals(typeAt((FrameNode) node, index))) {
                return false;
            }
        }
        if (!assigns(index)) {
            return true;
        }
        LocalVariableNode variable = variable(index);
        return variable != null && real(variable.end) == null && type.equals(frameType(Type.getType(variable.desc)));
    }

    private static Object typeAt(FrameNode frame, int index) {
        int at = 0;
        for (Object type : frame.local) {
            if (at == index) {
                return type;
            }
            at += type == LONG || type == DOUBLE ? 2 : 1;
        }
        return TOP;
    }
}
