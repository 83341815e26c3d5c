package rootline.weave;

/** How much is added to a method. One that would grow past the JVM's limit of 64 KiB is tried again at the next level. */
enum ProbeLevel {
    FULL,
    /** Its calls, values and hooks are recorded, but not its lines. */
    WITHOUT_LINES,
    /** It only reports that it has run unrecorded, so a method that never runs leaves the recording complete. */
    ENTRY_NOTE,
    /** It is left as it is, so nobody knows whether it runs. */
    NONE;

    /** Returns the level that adds the next smaller amount of code. */
    ProbeLevel next() {
        return values()[ordinal() + 1];
    }

    /** Returns the note for a method whose calls are missing, given its class's internal name. */
    static String unrecordedNote(String className, String method) {
        return className.replace('/', '.') + "." + method + " is too large to be recorded at all";
    }
}
