package rootline.weave;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.IincInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LocalVariableNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.VarInsnNode;
import rootline.calls.Function;
import rootline.calls.Probe;

/**
 * Has a zoomed method tell {@link rootline.calls.Steps} of its lines and locals. A variable is read after each store to
 * it. One that holds an object is also read between lines, up to its last use: to read it later would keep it alive.
 */
final class StepWeaver implements Opcodes {
    private static final String STEPS = "rootline/calls/Steps";
    private static final String CALL = "Lrootline/calls/Call;";

    private final Code code;
    private final InsnList instructions;
    /** By the instruction that they go before, the index of the line that begins there. */
    private final Map<AbstractInsnNode, Integer> starts;

    private final int[] lines;
    /** The reads that go at the method's start, and before and after each instruction. */
    private final InsnList entry = new InsnList();

    private final Map<AbstractInsnNode, InsnList> before = new HashMap<>();
    private final Map<AbstractInsnNode, InsnList> after = new HashMap<>();

    /** Plans the reads in code that has yet to be changed, and adds the locals to the function's description. */
    StepWeaver(Code code, Function function, Map<AbstractInsnNode, Integer> starts) {
        this.code = code;
        this.starts = starts;
        instructions = code.method.instructions;
        lines = function.lines;
        List<String> names = new ArrayList<>();
        StringBuilder sorts = new StringBuilder();
        try {
            if (!code.hasFrames) {
                throw new Flow.Obstacle("its class was compiled for Java 5 or before");
            }
            Flow flow = new Flow(code);
            if (code.variables().isEmpty() && code.method.maxLocals > 0) {
                throw new Flow.Obstacle("its class was compiled without -g");
            }
            for (LocalVariableNode variable : code.variables()) {
                if (!variable.name.startsWith("$") && !variable.name.startsWith("this$")) {
                    // A compiler gives a variable several ranges where it is not assigned on every path.
                    String key = variable.name + " " + variable.index + variable.desc;
                    if (!names.contains(key)) {
                        names.add(key);
                        sorts.append(CallWeaver.sortOf(Type.getType(variable.desc)));
                    }
                    planReads(flow, variable, names.indexOf(key));
                }
            }
        } catch (Flow.Obstacle e) {
            Probe.note(Probe.LIMIT, function.className + "." + function.method + " has no locals: " + e.getMessage());
        }
        function.localSorts = sorts.toString().toCharArray();
        function.locals = new String[names.size()];
        for (int i = 0; i < names.size(); i++) {
            function.locals[i] = names.get(i).substring(0, names.get(i).lastIndexOf(' '));
        }
    }

    /** Returns whether a method's full name ends with one of some names, from a dot on. */
    static boolean isNamed(Function function, List<String> names) {
        for (String name : names) {
            if (("." + function.className + "." + function.method).endsWith("." + name)) {
                return true;
            }
        }
        return false;
    }

    /** Chooses the instructions before and after which a variable is read. */
    private void planReads(Flow flow, LocalVariableNode variable, int place) {
        Type type = Type.getType(variable.desc);
        AbstractInsnNode first = previousInstruction(variable.start);
        AbstractInsnNode last = previousInstruction(variable.end);
        if (first == null && flow.holds(Code.real(variable.start), variable.index, type)) {
            addRead(entry, variable, place);
        } else if (first != null && storesTo(flow, first, variable)) {
            addRead(listAt(after, first), variable, place);
        }
        int lastUse = lastUse(variable);
        boolean watched = type.getSort() >= Type.ARRAY;
        for (AbstractInsnNode at = variable.start; at != null && at != variable.end; at = at.getNext()) {
            boolean readable = watched && flow.holds(at, variable.index, type);
            if (readable && (starts.containsKey(at) || Code.isReturn(at))) {
                addRead(listAt(before, at), variable, place);
            }
            watched &= !starts.containsKey(at) || instructions.indexOf(at) <= lastUse;
            if (storesTo(flow, at, variable) || at == last && readable && watched && mayChangeObjects(at)) {
                addRead(listAt(after, at), variable, place);
            }
        }
    }

    private static AbstractInsnNode previousInstruction(AbstractInsnNode label) {
        AbstractInsnNode at = label;
        while (at != null && at.getOpcode() < 0) {
            at = at.getPrevious();
        }
        return at;
    }

    /** Matches what a statement that changes an object ends with. */
    private static boolean mayChangeObjects(AbstractInsnNode instruction) {
        int opcode = instruction.getOpcode();
        return opcode >= IASTORE && opcode <= POP2 || opcode >= PUTFIELD && opcode <= INVOKEDYNAMIC;
    }

    private static boolean storesTo(Flow flow, AbstractInsnNode at, LocalVariableNode variable) {
        Type type = Type.getType(variable.desc);
        if (at.getOpcode() == IINC) {
            return ((IincInsnNode) at).var == variable.index && flow.holds(at, variable.index, type);
        }
        return at.getOpcode() == type.getOpcode(ISTORE)
                && ((VarInsnNode) at).var == variable.index
                && flow.offers(at, type);
    }

    /** Returns the index of the last instruction that uses a variable, or that leads back to one. */
    private int lastUse(LocalVariableNode variable) {
        int start = instructions.indexOf(variable.start);
        int last = start - 1;
        for (AbstractInsnNode at = variable.start; at != null && at != variable.end; at = at.getNext()) {
            int target = at instanceof JumpInsnNode ? instructions.indexOf(((JumpInsnNode) at).label) : -1;
            if (at instanceof VarInsnNode && ((VarInsnNode) at).var == variable.index
                    || start <= target && target <= last) {
                last = instructions.indexOf(at);
            }
        }
        return last;
    }

    private static InsnList listAt(Map<AbstractInsnNode, InsnList> lists, AbstractInsnNode instruction) {
        if (!lists.containsKey(instruction)) {
            lists.put(instruction, new InsnList());
        }
        return lists.get(instruction);
    }

    /** Adds code that passes a variable's value to Steps.local. */
    private void addRead(InsnList added, LocalVariableNode variable, int place) {
        Type type = Type.getType(variable.desc);
        added.add(new VarInsnNode(type.getOpcode(ILOAD), variable.index));
        String given = CallWeaver.widen(added, type);
        added.add(Code.constant(place));
        added.add(new VarInsnNode(ALOAD, code.local));
        added.add(new MethodInsnNode(INVOKESTATIC, STEPS, "local", "(" + given + "I" + CALL + ")V"));
    }

    /** Adds to the code that goes before an instruction, and puts in what goes after it. */
    void weaveAt(AbstractInsnNode instruction, InsnList added) {
        if (before.containsKey(instruction)) {
            added.add(before.get(instruction));
        }
        if (starts.containsKey(instruction)) {
            added.add(Code.constant(lines[starts.get(instruction)]));
            added.add(new VarInsnNode(ALOAD, code.local));
            added.add(new MethodInsnNode(INVOKESTATIC, STEPS, "line", "(I" + CALL + ")V"));
        }
        if (after.containsKey(instruction)) {
            instructions.insert(instruction, after.get(instruction));
        }
    }

    /** Inserts the reads of the parameters at the method's start, for later values to be compared with. */
    void weaveEntry() {
        instructions.insert(entry);
    }
}
