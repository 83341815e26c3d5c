package mirror;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;

/** Another vendor's agent. It changes one text in a class whenever that is loaded or retransformed. */
public final class OtherAgent implements ClassFileTransformer {
    public static void premain(String option, Instrumentation jvm) {
        jvm.addTransformer(new OtherAgent(), true);
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (!"subjects/Classic$Patched".equals(name)) {
            return null;
        }
        String text = new String(bytes, StandardCharsets.ISO_8859_1);
        return text.replace("as compiled", "by an agent").getBytes(StandardCharsets.ISO_8859_1);
    }
}
