package rootline.scope;

import java.io.BufferedInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/** What Rootline tells the agent: names and values, each ended by a zero byte. An empty name ends them all. */
public final class Settings {
    private final List<String> words = new ArrayList<>();

    /** Reads the settings in a collector's folder. */
    public static Settings in(File folder) throws IOException {
        return from(new File(folder, "settings"));
    }

    public static Settings from(File file) throws IOException {
        try (InputStream in = new BufferedInputStream(new FileInputStream(file))) {
            return new Settings().read(in);
        }
    }

    /** Adds the settings that a stream has. */
    public Settings read(InputStream in) throws IOException {
        ByteArrayOutputStream word = new ByteArrayOutputStream();
        for (int next = in.read(); next >= 0; next = in.read()) {
            if (next != 0) {
                word.write(next);
            } else if (word.size() == 0) {
                break;
            } else {
                // Paths must come out as the JVM's own do.
                words.add(word.toString(System.getProperty("sun.jnu.encoding")));
                word.reset();
            }
        }
        return this;
    }

    /** Adds a setting, whose value must not be empty. */
    public Settings add(String name, String value) {
        words.add(name);
        words.add(value);
        return this;
    }

    /** Writes the settings, and the empty name that ends them. */
    public void write(OutputStream out) throws IOException {
        StringBuilder text = new StringBuilder();
        for (String word : words) {
            text.append(word.replace('\0', ' ')).append('\0');
        }
        out.write(text.append('\0').toString().getBytes(System.getProperty("sun.jnu.encoding")));
    }

    /** Returns every value of a setting, in order. */
    public List<String> all(String name) {
        List<String> values = new ArrayList<>();
        for (int i = 0; i + 1 < words.size(); i += 2) {
            if (words.get(i).equals(name)) {
                values.add(words.get(i + 1));
            }
        }
        return values;
    }

    /** Returns the value of a setting, or null if there is none. */
    public String one(String name) {
        List<String> values = all(name);
        return values.isEmpty() ? null : values.get(0);
    }
}
