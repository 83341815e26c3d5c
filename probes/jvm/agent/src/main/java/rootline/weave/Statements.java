package rootline.weave;

import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LookupSwitchInsnNode;
import org.objectweb.asm.tree.TableSwitchInsnNode;

/** Finds the simple statements of a line, each of which runs from an empty stack to the next, and skips one. */
final class Statements implements Opcodes {
    private Statements() {}

    /**
     * Inserts a jump over the statement at a place on a line. Returns false if the line has not that many statements in
     * this method.
     */
    static boolean skip(Flow flow, int line, Places.Count place) throws Flow.Obstacle {
        AbstractInsnNode start = null;
        for (AbstractInsnNode at = Code.real(flow.instructions.getFirst()); at != null; at = Flow.next(at)) {
            if (start == null && flow.depth(at) == 0 && flow.line(at) == line) {
                start = at;
            }
            if (Flow.isCondition(at)) {
                List<JumpInsnNode> jumps = Conditions.jumpsOf(flow, (JumpInsnNode) at);
                at = jumps.get(jumps.size() - 1);
                start = choosesValue(flow, (JumpInsnNode) at) ? start : null;
            } else if (at instanceof TableSwitchInsnNode
                    || at instanceof LookupSwitchInsnNode
                    || at.getOpcode() == MONITORENTER) {
                start = null;
            } else if (start != null && endsStatement(flow, at)) {
                if (place.isNext()) {
                    flow.divert(start, flow.landing(start, Flow.next(at)));
                    return true;
                }
                start = null;
            }
        }
        return false;
    }

    private static boolean endsStatement(Flow flow, AbstractInsnNode instruction) {
        if (instruction.getOpcode() == GOTO) {
            return flow.depth(instruction) == 0;
        }
        return Code.isReturn(instruction)
                || instruction.getOpcode() == ATHROW
                || flow.depth(Flow.next(instruction)) == 0;
    }

    /**
     * Returns whether a condition chooses between two values. Its first branch then ends in a jump, with the value on
     * the stack.
     */
    private static boolean choosesValue(Flow flow, JumpInsnNode last) {
        AbstractInsnNode before = last.label;
        while (before != null && before.getOpcode() < 0) {
            before = before.getPrevious();
        }
        return before != null && before.getOpcode() == GOTO && flow.depth(before) > 0;
    }
}
