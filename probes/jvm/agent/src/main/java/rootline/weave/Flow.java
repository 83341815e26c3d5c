package rootline.weave;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.commons.AnalyzerAdapter;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.FrameNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;
import org.objectweb.asm.tree.LineNumberNode;
import org.objectweb.asm.tree.LocalVariableNode;
import org.objectweb.asm.tree.TryCatchBlockNode;

/** The types before each instruction of a method, and the means to add jumps that the verifier accepts. */
final class Flow implements Opcodes {
    final InsnList instructions;

    private final Code code;
    private final Map<AbstractInsnNode, State> states = new HashMap<>();

    /** Why a change cannot be made. It is thrown before anything is changed. */
    static final class Obstacle extends Exception {
        private static final long serialVersionUID = 1;

        Obstacle(String why) {
            super(why);
        }
    }

    /** The types of the locals and the stack at one instruction. A long or a double takes two places in the lists. */
    private static final class State {
        private final List<Object> locals;
        private final List<Object> stack;
        private final int line;

        State(AnalyzerAdapter from, int line) {
            locals = new ArrayList<>(from.locals);
            stack = new ArrayList<>(from.stack);
            this.line = line;
        }
    }

    Flow(Code code) throws Obstacle {
        this.code = code;
        instructions = code.method.instructions;
        AnalyzerAdapter types =
                new AnalyzerAdapter(code.owner, code.method.access, code.method.name, code.method.desc, null);
        int line = 0;
        // An old class has no frames, so what follows a jump is taken from the last jump to it.
        Map<AbstractInsnNode, State> arrivals = new HashMap<>();
        for (AbstractInsnNode node : instructions) {
            line = node instanceof LineNumberNode ? ((LineNumberNode) node).line : line;
            if (node.getOpcode() == JSR) {
                throw new Obstacle("its method has subroutines, as compilers before Java 6 wrote them");
            }
            if (!code.hasFrames && node.getOpcode() >= 0 && types.locals == null) {
                restoreTypes(types, node, arrivals.get(node));
            }
            if (node.getOpcode() >= 0 && types.locals != null) {
                states.put(node, new State(types, line));
            }
            node.accept(types);
            if (node instanceof JumpInsnNode && states.containsKey(node)) {
                State after = types.locals == null ? states.get(node) : new State(types, line);
                arrivals.put(Code.real(((JumpInsnNode) node).label), after);
            }
        }
        instructions.resetLabels();
    }

    /**
     * Restores the types after an unconditional jump, in a class with no frames. What no earlier jump leads to is a
     * handler, a case or a loop's body, and its locals are taken to be the parameters.
     */
    private void restoreTypes(AnalyzerAdapter types, AbstractInsnNode at, State arrival) {
        State known = arrival == null ? states.get(Code.real(instructions.getFirst())) : arrival;
        types.locals = new ArrayList<>(known.locals);
        types.stack = new ArrayList<>(known.stack);
        for (TryCatchBlockNode block : code.method.tryCatchBlocks) {
            if (Code.real(block.handler) == at && types.stack.isEmpty()) {
                types.stack.add("java/lang/Throwable");
            }
        }
    }

    /** Returns the instruction after another, past labels, lines and frames, or null. */
    static AbstractInsnNode next(AbstractInsnNode instruction) {
        return Code.real(instruction.getNext());
    }

    /** Returns whether an instruction is a conditional jump. */
    static boolean isCondition(AbstractInsnNode node) {
        return node instanceof JumpInsnNode && node.getOpcode() != GOTO && node.getOpcode() != JSR;
    }

    /** Returns how much is on the stack before an instruction, or -1 for none or one that is never reached. */
    int depth(AbstractInsnNode instruction) {
        return states.containsKey(instruction) ? states.get(instruction).stack.size() : -1;
    }

    /** Returns an instruction's source line, or 0 if it is never reached. */
    int line(AbstractInsnNode instruction) {
        return states.containsKey(instruction) ? states.get(instruction).line : 0;
    }

    /** Returns whether the verifier lets a local be read as some type before an instruction. */
    boolean holds(AbstractInsnNode instruction, int local, Type type) {
        State state = states.get(instruction);
        return state != null && local < state.locals.size() && fits(state.locals.get(local), type);
    }

    /** Returns whether the verifier lets the top of the stack be used as some type before an instruction. */
    boolean offers(AbstractInsnNode instruction, Type type) {
        int top = depth(instruction) - type.getSize();
        return top >= 0 && fits(states.get(instruction).stack.get(top), type);
    }

    /** Returns whether a verifier's type can be used as some type. Any initialised reference passes for any class. */
    private static boolean fits(Object found, Type type) {
        return type.getSort() >= Type.ARRAY ? found instanceof String || found == NULL : found == Code.frameType(type);
    }

    /** Redirects control from an instruction to a label. The code between stays reachable to the verifier. */
    void divert(AbstractInsnNode instruction, LabelNode target) {
        InsnList always = new InsnList();
        always.add(new InsnNode(ICONST_0));
        always.add(new JumpInsnNode(IFEQ, target));
        precede(instruction, always);
    }

    /** Inserts code that runs whenever an instruction is about to. */
    void precede(AbstractInsnNode instruction, InsnList first) {
        if (instruction.getOpcode() == NEW) {
            first.add(relabel(instruction));
        }
        instructions.insertBefore(instruction, first);
    }

    /**
     * Gives a NEW instruction a new label. Frames identify an object under construction by the label just before its
     * NEW.
     */
    private LabelNode relabel(AbstractInsnNode made) {
        LabelNode own = new LabelNode();
        for (AbstractInsnNode old = made.getPrevious(); old != null && old.getOpcode() < 0; old = old.getPrevious()) {
            for (AbstractInsnNode node : instructions) {
                if (node instanceof FrameNode) {
                    Collections.replaceAll(((FrameNode) node).stack, old, own);
                    Collections.replaceAll(((FrameNode) node).local, old, own);
                }
            }
        }
        return own;
    }

    /**
     * Inserts and returns a label by which an earlier instruction can jump to a later one, with a stack map frame if
     * that is needed.
     */
    LabelNode landing(AbstractInsnNode from, AbstractInsnNode to) throws Obstacle {
        if (depth(to) != depth(from)) {
            throw new Obstacle("there is no code to go on with");
        }
        List<Object> earlier = states.get(from).locals;
        List<Object> locals = new ArrayList<>(states.get(to).locals);
        for (int i = 0; i < locals.size(); i++) {
            Object before = i < earlier.size() ? earlier.get(i) : TOP;
            if (locals.get(i) != TOP && !locals.get(i).equals(before)) {
                locals.set(i, declaredTypeAt(i, from));
            }
        }
        LabelNode label = new LabelNode();
        if (!code.hasFrames) {
            instructions.insertBefore(to, label);
            return label;
        }
        AbstractInsnNode frame = to.getPrevious();
        while (frame.getOpcode() < 0 && !(frame instanceof FrameNode)) {
            frame = frame.getPrevious();
        }
        if (!(frame instanceof FrameNode)) {
            Object[] variables = frameTypes(locals);
            Object[] stack = frameTypes(states.get(to).stack);
            frame = new FrameNode(F_NEW, variables.length, variables, stack.length, stack);
            instructions.insertBefore(to, frame);
        }
        instructions.insertBefore(frame, label);
        return label;
    }

    /** Returns the type of a variable that has a value at an instruction. */
    private Object declaredTypeAt(int index, AbstractInsnNode at) throws Obstacle {
        int position = instructions.indexOf(at);
        for (LocalVariableNode variable : code.variables()) {
            boolean alive =
                    instructions.indexOf(variable.start) <= position && position < instructions.indexOf(variable.end);
            if (variable.index == index && alive) {
                return Code.frameType(Type.getType(variable.desc));
            }
        }
        throw new Obstacle("the code after it needs a variable that it sets");
    }

    /**
     * Converts types to a frame's form, in which a long or a double takes one place. Throws at an object that is under
     * construction.
     */
    private static Object[] frameTypes(List<Object> places) throws Obstacle {
        List<Object> types = new ArrayList<>();
        for (int i = 0; i < places.size(); i += places.get(i) == LONG || places.get(i) == DOUBLE ? 2 : 1) {
            if (!(places.get(i) instanceof String || places.get(i) instanceof Integer)) {
                throw new Obstacle("it is among the arguments of a constructor");
            }
            types.add(places.get(i));
        }
        return types.toArray();
    }
}
