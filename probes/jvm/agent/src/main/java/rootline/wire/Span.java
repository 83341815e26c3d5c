package rootline.wire;

/** A call, an effect or a test, as records refer to it. */
public class Span {
    /** The test or the request that the span is a part of, or null. */
    public Anchor scenario;

    protected int slot;
    /** The stream's epoch in which the slot is valid. */
    protected int epoch;

    /** Returns the test that the span is a part of, or null. */
    public final Anchor test() {
        return scenario == null ? null : scenario.ownTest;
    }
}
