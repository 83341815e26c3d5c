package rootline.weave;

import org.objectweb.asm.Opcodes;
import org.objectweb.asm.tree.MethodNode;
import rootline.calls.Probe;

/** Reports which mutations are possible on some lines of a file, by trying each on a copy of the method. */
final class MutationSurvey {
    private static final String[] ACTIONS = {"shift", "invert", "drop", "false", "true", "skip"};

    private final String file;
    private final String[] lines;

    /** Parses an order: a path, and on the next line the numbers of the lines to survey. */
    MutationSurvey(String order) {
        file = order.split("\n")[0];
        lines = order.split("\n")[1].split(" ");
    }

    /**
     * Adds a note for each mutation that is possible in a method on the surveyed lines, if the path is the surveyed
     * file.
     */
    void offer(String path, Code code, Places places) {
        for (int i = 0; Force.names(file, path) && i < lines.length; i++) {
            int line = Integer.parseInt(lines[i]);
            for (int a = 0; Force.hasLine(code, line) && a < ACTIONS.length; a++) {
                offer(code, line, ACTIONS[a], places);
            }
        }
    }

    /** Tries one action at each place on a line, and adds a note for each place where it works. */
    private void offer(Code code, int line, String action, Places places) {
        int first = places.first(code, line + action);
        for (int place = first; ; place++) {
            MethodNode method = code.method;
            MethodNode copy = new MethodNode(Opcodes.ASM9, method.access, method.name, method.desc, null, null);
            method.accept(copy);
            method.instructions.resetLabels();
            Flow flow = null;
            try {
                flow = new Flow(code.with(copy));
                if (!Force.make(flow, line, places.count(line + action, first, place), action)) {
                    return;
                }
                Probe.note("offer", file + ":" + line + ":" + place + "=" + action + "\n" + line + " 0 0 0 0\n");
            } catch (Flow.Obstacle e) {
                if (flow == null) {
                    return;
                }
            }
        }
    }
}
