package rootline.weave;

import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.AbstractInsnNode;
import org.objectweb.asm.tree.InsnList;
import org.objectweb.asm.tree.InsnNode;
import org.objectweb.asm.tree.MethodInsnNode;
import org.objectweb.asm.tree.TypeInsnNode;
import org.objectweb.asm.tree.VarInsnNode;
import rootline.hooks.HookPoint;

/**
 * Instruments a library's method to call a hook at its start and its end. A constructor calls the hook only at its end.
 */
final class HookWeaver implements Opcodes {
    private static final String INVOCATION = "rootline/hooks/Invocation";
    /** The class that boxes each primitive, indexed by ASM's sort of the type. */
    private static final String[] BOXES = {
        null, "Boolean", "Character", "Byte", "Short", "Integer", "Float", "Long", "Double"
    };

    private HookWeaver() {}

    /** Inserts the calls of {@link rootline.hooks.Invocation} for a hook point into a method. */
    static void weave(Code code, HookPoint point) {
        InsnList instructions = code.method.instructions;
        Type result = Type.getReturnType(code.method.desc);
        for (AbstractInsnNode instruction : instructions.toArray()) {
            if (Code.isReturn(instruction) && code.isConstructor) {
                InsnList added = enter(code, point);
                added.add(new InsnNode(POP));
                instructions.insertBefore(instruction, added);
            } else if (Code.isReturn(instruction)) {
                InsnList added = new InsnList();
                added.add(new InsnNode(result.getSize() == 0 ? ACONST_NULL : result.getSize() == 2 ? DUP2 : DUP));
                box(added, result);
                added.add(new VarInsnNode(ALOAD, code.local));
                added.add(new MethodInsnNode(
                        INVOKESTATIC, INVOCATION, "returned", "(Ljava/lang/Object;L" + INVOCATION + ";)V"));
                instructions.insertBefore(instruction, added);
            }
        }
        if (!code.isConstructor) {
            InsnList entry = enter(code, point);
            AbstractInsnNode last = entry.getLast();
            code.begin(entry, INVOCATION);
            code.guard(last.getNext(), INVOCATION, "threw");
        }
    }

    /** Returns code that calls Invocation.enter with the receiver and the boxed arguments. */
    private static InsnList enter(Code code, HookPoint point) {
        InsnList added = new InsnList();
        added.add(Code.constant(point.number));
        added.add(code.isStatic ? new InsnNode(ACONST_NULL) : new VarInsnNode(ALOAD, 0));
        added.add(Code.constant(code.parameters.length));
        added.add(new TypeInsnNode(ANEWARRAY, "java/lang/Object"));
        for (int i = 0; i < code.parameters.length; i++) {
            added.add(new InsnNode(DUP));
            added.add(Code.constant(i));
            added.add(new VarInsnNode(code.parameters[i].getOpcode(ILOAD), code.localOf(i)));
            box(added, code.parameters[i]);
            added.add(new InsnNode(AASTORE));
        }
        added.add(new MethodInsnNode(
                INVOKESTATIC, INVOCATION, "enter", "(ILjava/lang/Object;[Ljava/lang/Object;)L" + INVOCATION + ";"));
        return added;
    }

    /** Adds code that boxes the value on the stack, if its type is primitive. */
    private static void box(InsnList added, Type type) {
        if (type.getSort() > Type.VOID && type.getSort() < Type.ARRAY) {
            String box = "java/lang/" + BOXES[type.getSort()];
            added.add(new MethodInsnNode(INVOKESTATIC, box, "valueOf", "(" + type.getDescriptor() + ")L" + box + ";"));
        }
    }
}
