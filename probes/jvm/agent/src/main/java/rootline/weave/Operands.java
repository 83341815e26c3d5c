package rootline.weave;

import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.JumpInsnNode;

/** Changes one operand of a condition, which is one jump. */
final class Operands implements Opcodes {
    private Operands() {}

    /**
     * Drops, shifts or inverts the operand at a place on a line. Returns false if the line has not that many operands
     * in this method.
     */
    static boolean change(Flow flow, int line, Places.Count place, String action) throws Flow.Obstacle {
        for (AbstractInsnNode at = Code.real(flow.instructions.getFirst()); at != null; at = Flow.next(at)) {
            if (!Flow.isCondition(at)) {
                continue;
            }
            List<JumpInsnNode> jumps = Conditions.jumpsOf(flow, (JumpInsnNode) at);
            for (JumpInsnNode jump : jumps) {
                if (flow.line(jump) == line && place.isNext()) {
                    if (action.equals("drop")) {
                        drop(flow, jumps, jump);
                    } else {
                        jump.setOpcode(action.equals("shift") ? shifted(jump.getOpcode()) : inverted(jump.getOpcode()));
                    }
                    return true;
                }
            }
            at = jumps.get(jumps.size() - 1);
        }
        return false;
    }

    /**
     * Returns the opcode of the opposite jump. Opposites are neighbours, and the first of each pair is odd, except for
     * the two that test for null.
     */
    private static int inverted(int opcode) {
        return opcode >= IFNULL ? opcode ^ 1 : (opcode + 1 ^ 1) - 1;
    }

    /**
     * Returns the opcode that differs in whether equal values count. Both kinds of comparison have the order LT, GE,
     * GT, LE.
     */
    private static int shifted(int opcode) throws Flow.Obstacle {
        int first = opcode >= IF_ICMPLT ? IF_ICMPLT : IFLT;
        if (opcode < first || opcode > first + IFLE - IFLT) {
            throw new Flow.Obstacle("that operand is no comparison of order");
        }
        return first + IFLE - IFLT - (opcode - first);
    }

    /**
     * Makes an operand count for nothing, though it is still evaluated. Only the last operand of a group jumps when it
     * leaves the outcome to the others.
     */
    private static void drop(Flow flow, List<JumpInsnNode> jumps, JumpInsnNode jump) throws Flow.Obstacle {
        if (jumps.size() == 1) {
            throw new Flow.Obstacle("that condition has just one operand");
        }
        int index = jumps.indexOf(jump);
        if (index > 0 && Code.real(jumps.get(index - 1).label) == Flow.next(jump)) {
            // Other jumps come to what follows, so this goes before their label.
            flow.instructions.insert(jump, new JumpInsnNode(GOTO, jump.label));
            return;
        }
        boolean takesTwo = jump.getOpcode() >= IF_ICMPEQ && jump.getOpcode() <= IF_ACMPNE;
        flow.instructions.set(jump, new InsnNode(takesTwo ? POP2 : POP));
    }
}
