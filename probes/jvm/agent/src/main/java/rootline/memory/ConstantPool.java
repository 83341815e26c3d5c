package rootline.memory;

import org.objectweb.asm.ClassReader;

/** Searches the constant pool of a class file without decoding it. */
public final class ConstantPool {
    private static final int UTF8 = 1;

    private ConstantPool() {}

    /** Returns whether one entry is exactly some ASCII text. */
    public static boolean hasText(ClassReader reader, String text) {
        for (int item = 1; item < reader.getItemCount(); item++) {
            int at = reader.getItem(item);
            if (at > 0 && reader.readByte(at - 1) == UTF8 && reader.readUnsignedShort(at) == text.length()) {
                int same = 0;
                while (same < text.length() && reader.readByte(at + 2 + same) == text.charAt(same)) {
                    same++;
                }
                if (same == text.length()) {
                    return true;
                }
            }
        }
        return false;
    }
}
