package rootline.retransform;

import java.util.Arrays;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.FieldVisitor;
import org.objectweb.asm.Opcodes;
import rootline.memory.Modules;

/**
 * Takes the annotations off a record's components in the bytes for a retransformation. HotSpot miscounts them as it
 * rebuilds the class file (JDK-8315575), and corrupts the class if it meets a type annotation there as it merges
 * constant pools (JDK-8376185).
 *
 * <p>Reflection still sees the annotations: HotSpot only checks the new components' names and types against the old
 * components, and keeps the old ones.
 */
final class RecordComponents {
    /** The newest JDK that is known to keep the old components. */
    private static final int NEWEST = 25;

    private static final int FIRST_WITH_RECORDS = 14;

    private RecordComponents() {}

    /**
     * Returns a record's class file with no annotations on its components. Other classes, and all on a JDK that is not
     * affected, come back as they are.
     */
    static byte[] simplify(byte[] bytes) {
        if (Modules.VERSION < FIRST_WITH_RECORDS || Modules.VERSION > NEWEST) {
            return bytes;
        }
        ClassReader reader = new ClassReader(bytes);
        int offset = "java/lang/Record".equals(reader.getSuperName()) ? findAttribute(reader, "Record") : 0;
        if (offset == 0) {
            return bytes;
        }
        // The components may be malformed, so the reader is told that there are none.
        byte[] emptied = bytes.clone();
        Arrays.fill(emptied, offset, offset + Short.BYTES, (byte) 0);
        return addComponents(new ClassReader(emptied), reader.readUnsignedShort(offset));
    }

    /** Returns the class file with a component for each instance field, since a record has both in the same order. */
    private static byte[] addComponents(ClassReader reader, final int count) {
        ClassWriter writer = new ClassWriter(reader, 0);
        reader.accept(
                new ClassVisitor(Opcodes.ASM9, writer) {
                    private int added;

                    @Override
                    public FieldVisitor visitField(
                            int access, String name, String descriptor, String signature, Object value) {
                        if ((access & Opcodes.ACC_STATIC) == 0 && added++ < count) {
                            super.visitRecordComponent(name, descriptor, signature);
                        }
                        return super.visitField(access, name, descriptor, signature, value);
                    }
                },
                0);
        return writer.toByteArray();
    }

    /** Returns the offset of the content of one of the class's own attributes, or 0. See JVMS 4.1 for the layout. */
    private static int findAttribute(ClassReader reader, String name) {
        int interfaces = reader.header + 6;
        int fields = interfaces + 2 + 2 * reader.readUnsignedShort(interfaces);
        int attributes = skipMembers(reader, skipMembers(reader, fields));
        char[] buffer = new char[reader.getMaxStringLength()];
        int at = attributes + 2;
        for (int left = reader.readUnsignedShort(attributes); left > 0; left--) {
            if (name.equals(reader.readUTF8(at, buffer))) {
                return at + 6;
            }
            at = skipAttribute(reader, at);
        }
        return 0;
    }

    /** Returns the offset after a counted list of fields or methods. */
    private static int skipMembers(ClassReader reader, int start) {
        int at = start + 2;
        for (int members = reader.readUnsignedShort(start); members > 0; members--) {
            int attributes = reader.readUnsignedShort(at + 6);
            for (at += 8; attributes > 0; attributes--) {
                at = skipAttribute(reader, at);
            }
        }
        return at;
    }

    private static int skipAttribute(ClassReader reader, int start) {
        return start + 6 + reader.readInt(start + 2);
    }
}
