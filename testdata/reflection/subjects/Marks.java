package subjects;

import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Repeatable;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Annotations of each kind. */
public interface Marks {
    @Inherited
    @Repeatable(Tags.class)
    @Retention(RetentionPolicy.RUNTIME)
    @interface Tag {
        String value() default "plain";

        long[] sizes() default {1, 1L << 40};

        Class<?> type() default String.class;

        ElementType kind() default ElementType.FIELD;
    }

    @Inherited
    @Retention(RetentionPolicy.RUNTIME)
    @interface Tags {
        Tag[] value();
    }

    @Target({ElementType.TYPE_USE, ElementType.TYPE_PARAMETER})
    @Retention(RetentionPolicy.RUNTIME)
    @interface Typed {
        String value();
    }

    /** It is in the class file, but the JVM does not keep it. */
    @Retention(RetentionPolicy.CLASS)
    @interface Unseen {}
}
