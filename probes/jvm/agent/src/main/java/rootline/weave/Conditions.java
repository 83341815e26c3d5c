package rootline.weave;

import java.util.ArrayList;
import java.util.List;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.JumpInsnNode;
import org.objectweb.asm.tree.LabelNode;

/** Finds the conditions of the source among a method's jumps, and gives one a fixed outcome. */
final class Conditions implements Opcodes {
    private Conditions() {}

    /**
     * Gives a fixed outcome to the condition at a place on a line. Returns false if the line has not that many
     * conditions in this method.
     */
    static boolean force(Flow flow, int line, Places.Count place, boolean outcome) throws Flow.Obstacle {
        for (AbstractInsnNode at = Code.real(flow.instructions.getFirst()); at != null; at = Flow.next(at)) {
            if (Flow.isCondition(at)) {
                List<JumpInsnNode> jumps = jumpsOf(flow, (JumpInsnNode) at);
                if (flow.line(at) == line && place.isNext()) {
                    redirect(flow, jumps, outcome);
                    return true;
                }
                at = jumps.get(jumps.size() - 1);
            }
        }
        return false;
    }

    /** Returns the jumps of one condition: the most that have no statement between them, and only two ways out. */
    static List<JumpInsnNode> jumpsOf(Flow flow, JumpInsnNode first) {
        List<JumpInsnNode> jumps = new ArrayList<>();
        List<AbstractInsnNode> within = new ArrayList<>();
        int whole = 1;
        int depth = flow.depth(Flow.next(first));
        boolean goesOn = true;
        for (AbstractInsnNode at = first; goesOn; at = Flow.next(at)) {
            within.add(at);
            if (Flow.isCondition(at)) {
                jumps.add((JumpInsnNode) at);
                whole = hasTwoWaysOut(jumps, within) ? jumps.size() : whole;
                // A statement begins a line, and an operand does not.
                goesOn = flow.line(Flow.next(at)) == flow.line(at);
            } else {
                goesOn = flow.depth(Flow.next(at)) > depth && at.getOpcode() != GOTO;
            }
        }
        return jumps.subList(0, whole);
    }

    /**
     * Returns whether every jump stays within the condition, or leads to one of the two places that the last jump leads
     * to.
     */
    private static boolean hasTwoWaysOut(List<JumpInsnNode> jumps, List<AbstractInsnNode> within) {
        JumpInsnNode last = jumps.get(jumps.size() - 1);
        for (JumpInsnNode jump : jumps) {
            AbstractInsnNode target = Code.real(jump.label);
            if (target != Code.real(last.label) && target != Code.real(last.getNext()) && !within.contains(target)) {
                return false;
            }
        }
        return true;
    }

    /**
     * Gives a condition a fixed outcome. The condition is still evaluated, and then both ways out lead to the same
     * place.
     */
    private static void redirect(Flow flow, List<JumpInsnNode> jumps, boolean outcome) throws Flow.Obstacle {
        JumpInsnNode last = jumps.get(jumps.size() - 1);
        AbstractInsnNode onward = Flow.next(last);
        AbstractInsnNode away = Code.real(last.label);
        if (outcome == endsDoWhile(flow, last)) {
            flow.divert(onward, last.label);
            return;
        }
        JumpInsnNode first = last;
        for (JumpInsnNode jump : jumps) {
            first = first == last && Code.real(jump.label) == away ? jump : first;
        }
        LabelNode target = flow.landing(Flow.next(first), onward);
        for (JumpInsnNode jump : jumps) {
            jump.label = Code.real(jump.label) == away ? target : jump.label;
        }
    }

    /**
     * Returns whether a jump is the test of a do-while loop, the only test that jumps when it holds. The last test in
     * another loop also jumps back, but so does a goto after it.
     */
    private static boolean endsDoWhile(Flow flow, JumpInsnNode jump) {
        for (AbstractInsnNode at = jump; at != null; at = at.getNext()) {
            if (at.getOpcode() == GOTO && Code.real(((JumpInsnNode) at).label) == Code.real(jump.label)) {
                return false;
            }
        }
        return flow.instructions.indexOf(jump.label) < flow.instructions.indexOf(jump);
    }
}
