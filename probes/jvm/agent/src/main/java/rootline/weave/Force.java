package rootline.weave;

import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.LineNumberNode;
import rootline.calls.Probe;

/** An order to change a condition or to skip a statement. Bytecode has no columns, so those on one line are counted. */
final class Force {
    final int line;

    private final String typed;
    private final String file;
    private final int place;
    private final String action;

    /**
     * Parses an order, which has on a line each: the order as it was typed, a path, a line, a place from 1 or else 0,
     * and the action.
     */
    Force(String order) {
        String[] parts = order.split("\n");
        typed = parts[0];
        file = parts[1];
        line = Integer.parseInt(parts[2]);
        place = Math.max(Integer.parseInt(parts[3]), 1);
        action = parts[4];
    }

    /** Returns whether a file's name, as an order gives it, is a path or the end of that path. */
    static boolean names(String file, String path) {
        return path.equals(file) || path.endsWith("/" + file);
    }

    /** Returns whether this order is for the source file with a path. */
    boolean concerns(String path) {
        return names(file, path);
    }

    /** Makes the change if the method has its place, and adds a note that says so or says why the change failed. */
    void apply(Code code, Places places) {
        try {
            if (make(code, places)) {
                Probe.note("altered", "this run had --force " + typed);
            }
        } catch (Flow.Obstacle e) {
            Probe.note("altered", "--force " + typed + " did nothing: " + e.getMessage());
        }
    }

    /** Makes the change. Returns false if the method has no such place. */
    boolean make(Code code, Places places) throws Flow.Obstacle {
        return hasLine(code, line)
                && make(new Flow(code), line, places.count(this, places.first(code, this), place), action);
    }

    /** Applies an action at a place on a line. Returns false if the method has no such place. */
    static boolean make(Flow flow, int line, Places.Count place, String action) throws Flow.Obstacle {
        switch (action) {
            case "skip":
                return Statements.skip(flow, line, place);
            case "true":
            case "false":
                return Conditions.force(flow, line, place, action.equals("true"));
            default:
                return Operands.change(flow, line, place, action);
        }
    }

    static boolean hasLine(Code code, int line) {
        for (AbstractInsnNode node : code.method.instructions) {
            if (node instanceof LineNumberNode && ((LineNumberNode) node).line == line) {
                return true;
            }
        }
        return false;
    }
}
