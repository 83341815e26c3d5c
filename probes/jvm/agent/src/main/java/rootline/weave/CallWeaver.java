package rootline.weave;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.LocalVariableNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;
import org.objectweb.asm.tree.TryCatchBlockNode;
import org.objectweb.asm.tree.VarInsnNode;
import rootline.calls.Function;
import rootline.calls.Functions;
import rootline.wire.Format;

/**
 * Instruments a method to report its arguments, its lines, what it catches and how it ends to a {@link
 * rootline.calls.Call}.
 */
final class CallWeaver implements Opcodes {
    private static final String CALL = "rootline/calls/Call";
    private static final String TYPE = "L" + CALL + ";";

    private final Code code;
    private final InsnList instructions;
    private final List<Type> types = new ArrayList<>();
    private final List<Integer> locals = new ArrayList<>();
    /** The index of each line number. */
    private final Map<Integer, Integer> indexes = new LinkedHashMap<>();
    /** The first instruction of each handler that catches an exception. */
    private final Set<AbstractInsnNode> catches = new HashSet<>();

    /** For each instruction that begins a line, the line's index. */
    private final Map<AbstractInsnNode, Integer> starts = new HashMap<>();

    CallWeaver(Code code) {
        this.code = code;
        instructions = code.method.instructions;
    }

    /**
     * Inserts the probes into the method, completes and registers its description, and returns the registered function.
     */
    Function weave(Function function, boolean withLines, boolean zoomed) {
        describeParameters(function);
        findSites(function, withLines);
        findWrites(function);
        StepWeaver steps = zoomed ? new StepWeaver(code, function, starts) : null;
        Function registered = Functions.ALL.register(function);
        for (AbstractInsnNode instruction : instructions.toArray()) {
            weaveAt(instruction, steps);
        }
        if (steps != null) {
            steps.weaveEntry();
        }
        InsnList entry = new InsnList();
        entry.add(Code.constant(registered.number()));
        entry.add(new MethodInsnNode(INVOKESTATIC, CALL, "open", "(I)" + TYPE));
        for (int i = 0; i < types.size(); i++) {
            entry.add(new VarInsnNode(types.get(i).getOpcode(ILOAD), locals.get(i)));
            entry.add(new MethodInsnNode(INVOKEVIRTUAL, CALL, "add", "(" + widen(entry, types.get(i)) + ")" + TYPE));
        }
        AbstractInsnNode begin = new MethodInsnNode(INVOKEVIRTUAL, CALL, "begin", "()" + TYPE);
        entry.add(begin);
        code.begin(entry, CALL);
        code.guard(begin.getNext(), CALL, "threw");
        return registered;
    }

    /**
     * Fills in the names and the sorts of the recorded parameters, which of them the call may change, and the result's
     * sort.
     */
    private void describeParameters(Function function) {
        List<String> names = new ArrayList<>();
        // A proxy's receiver says nothing, and a constructor's does not exist yet.
        if (!code.isStatic && !code.isConstructor && function.parameters == null) {
            names.add("this");
            types.add(Type.getObjectType(code.owner));
            locals.add(0);
        }
        for (int i = 0; i < code.parameters.length && names.size() < Format.CALL_PARAMETERS; i++) {
            String name = function.parameters != null && i < function.parameters.length
                    ? function.parameters[i]
                    : parameterName(i);
            // The compiler adds such parameters to the constructors of enums and inner classes.
            if (!code.isConstructor || !name.startsWith("$") && !name.startsWith("this$")) {
                names.add(name.replace(' ', '_'));
                types.add(code.parameters[i]);
                locals.add(code.localOf(i));
            }
        }
        function.parameters = names.toArray(new String[0]);
        function.sorts = new char[types.size()];
        boolean writes = mayWrite();
        for (int i = 0; i < types.size(); i++) {
            function.sorts[i] = sortOf(types.get(i));
            boolean mutable = function.sorts[i] == 'L' && !isImmutable(types.get(i));
            // To hold an argument that the method has let go of would keep it alive.
            if (mutable && code.assigns(locals.get(i))) {
                function.assigned |= 1 << i;
            } else if (writes && mutable) {
                function.watched |= 1 << i;
            }
        }
        function.resultSort = recordsThisAsResult() ? 'L' : sortOf(Type.getReturnType(code.method.desc));
    }

    private boolean recordsThisAsResult() {
        return code.isConstructor && !code.assigns(0);
    }

    private String parameterName(int parameter) {
        LocalVariableNode variable = code.variable(code.localOf(parameter));
        if (variable != null) {
            return variable.name;
        }
        boolean declared = code.method.parameters != null && code.method.parameters.size() == code.parameters.length;
        String name = declared ? code.method.parameters.get(parameter).name : null;
        if (name != null) {
            return name;
        }
        // The table of variables has each parameter that the source has.
        return code.isConstructor && code.variable(0) != null ? "$" : "arg" + parameter;
    }

    /** Returns the first letter of a type's descriptor, with L for arrays too. */
    static char sortOf(Type type) {
        return type.getSort() >= Type.ARRAY ? 'L' : type.getDescriptor().charAt(0);
    }

    private static boolean isImmutable(Type type) {
        String name = type.getInternalName();
        return name.equals("java/lang/String") || name.startsWith("java/math/") || name.startsWith("java/time/");
    }

    private boolean mayWrite() {
        for (AbstractInsnNode instruction : instructions) {
            if (mayWrite(instruction)) {
                return true;
            }
        }
        return false;
    }

    /** Returns whether an instruction might change an object: it stores to a field or an array, or calls a method. */
    private static boolean mayWrite(AbstractInsnNode instruction) {
        int opcode = instruction.getOpcode();
        return opcode == PUTFIELD
                || opcode >= IASTORE && opcode <= SASTORE
                || opcode >= INVOKEVIRTUAL && opcode <= INVOKEDYNAMIC;
    }

    /**
     * Finds the lines that might change an object. A case or a handler that begins no line would run unseen, so then
     * every call of the method counts as writing.
     */
    private void findWrites(Function function) {
        function.writes = new boolean[function.lines.length];
        List<LabelNode> entries = new ArrayList<>();
        int current = 0;
        for (AbstractInsnNode node : instructions) {
            current = starts.getOrDefault(node, current);
            function.writes[current] |= mayWrite(node);
            if (node instanceof TableSwitchInsnNode) {
                entries.addAll(((TableSwitchInsnNode) node).labels);
                entries.add(((TableSwitchInsnNode) node).dflt);
            } else if (node instanceof LookupSwitchInsnNode) {
                entries.addAll(((LookupSwitchInsnNode) node).labels);
                entries.add(((LookupSwitchInsnNode) node).dflt);
            }
        }
        for (TryCatchBlockNode block : code.method.tryCatchBlocks) {
            entries.add(block.handler);
        }
        for (LabelNode entry : entries) {
            function.writes[0] |= !starts.containsKey(Code.real(entry));
        }
    }

    /** Finds the instructions at which lines and handlers begin, and fills in the function's table of lines. */
    private void findSites(Function function, boolean withLines) {
        Map<AbstractInsnNode, Integer> lines = new HashMap<>();
        int current = 0;
        for (AbstractInsnNode node : instructions) {
            if (node instanceof LineNumberNode) {
                indexes.putIfAbsent(((LineNumberNode) node).line, indexes.size() + 1);
                current = indexes.get(((LineNumberNode) node).line);
                starts.put(Code.real(node), current);
            }
            lines.put(node, current);
        }
        // A jump from another line may land in the middle of one.
        for (AbstractInsnNode node : instructions) {
            AbstractInsnNode target = node instanceof JumpInsnNode ? Code.real(((JumpInsnNode) node).label) : null;
            if (target != null && !lines.get(target).equals(lines.get(node)) && lines.get(target) != 0) {
                starts.put(target, lines.get(target));
            }
        }
        for (TryCatchBlockNode block : code.method.tryCatchBlocks) {
            if (block.type != null) {
                catches.add(Code.real(block.handler));
            }
        }
        for (TryCatchBlockNode block : code.method.tryCatchBlocks) {
            spareOwnRange(block);
        }
        if (!withLines) {
            starts.clear();
        }
        function.lines = new int[indexes.size() + 1];
        function.lines[0] = -1;
        for (Map.Entry<Integer, Integer> line : indexes.entrySet()) {
            function.lines[line.getValue()] = line.getKey();
        }
    }

    /**
     * Keeps probes out of a handler that covers itself, as the one that releases a monitor does. A call in it could
     * overflow the stack for ever.
     */
    private void spareOwnRange(TryCatchBlockNode block) {
        int handler = instructions.indexOf(block.handler);
        if (instructions.indexOf(block.start) <= handler && handler < instructions.indexOf(block.end)) {
            for (AbstractInsnNode at = block.handler; at != block.end; at = at.getNext()) {
                starts.remove(at);
                catches.remove(at);
            }
        }
    }

    /** Inserts the probes that one instruction needs: for a caught exception, a new line, a step or a return. */
    private void weaveAt(AbstractInsnNode instruction, StepWeaver steps) {
        InsnList added = new InsnList();
        if (catches.contains(instruction)) {
            added.add(new InsnNode(DUP));
            added.add(new VarInsnNode(ALOAD, code.local));
            added.add(new MethodInsnNode(INVOKESTATIC, CALL, "caught", "(Ljava/lang/Throwable;" + TYPE + ")V"));
        }
        if (starts.containsKey(instruction)) {
            added.add(new VarInsnNode(ALOAD, code.local));
            added.add(Code.constant(starts.get(instruction)));
            added.add(new MethodInsnNode(INVOKEVIRTUAL, CALL, "at", "(I)V"));
        }
        if (steps != null) {
            steps.weaveAt(instruction, added);
        }
        if (Code.isReturn(instruction)) {
            addReturn(added);
        }
        // Frames know an object that is being made by the label just before its NEW.
        if (instruction.getOpcode() == NEW && !catches.contains(instruction)) {
            instructions.insert(instruction, added);
        } else if (instruction.getOpcode() != NEW) {
            instructions.insertBefore(instruction, added);
        }
    }

    /** Adds the code that passes the result to Call.returned. */
    private void addReturn(InsnList added) {
        Type result = Type.getReturnType(code.method.desc);
        String given = "";
        if (recordsThisAsResult()) {
            added.add(new VarInsnNode(ALOAD, 0));
            given = "Ljava/lang/Object;";
        } else if (result.getSize() > 0) {
            added.add(new InsnNode(result.getSize() == 2 ? DUP2 : DUP));
            given = widen(added, result);
        }
        added.add(new VarInsnNode(ALOAD, code.local));
        added.add(new MethodInsnNode(INVOKESTATIC, CALL, "returned", "(" + given + TYPE + ")V"));
    }

    /** Turns a primitive on the stack into its bits, and returns the descriptor of what is there then. */
    static String widen(InsnList added, Type type) {
        if (type.getSort() >= Type.ARRAY) {
            return "Ljava/lang/Object;";
        }
        if (type.getSort() == Type.DOUBLE) {
            added.add(new MethodInsnNode(INVOKESTATIC, "java/lang/Double", "doubleToRawLongBits", "(D)J"));
        } else if (type.getSort() == Type.FLOAT) {
            added.add(new MethodInsnNode(INVOKESTATIC, "java/lang/Float", "floatToRawIntBits", "(F)I"));
        }
        if (type.getSize() == 1) {
            added.add(new InsnNode(I2L));
        }
        return "J";
    }
}
