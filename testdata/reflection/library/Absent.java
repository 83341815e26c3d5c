package library;

/** The test removes its class file, as if it were in an optional library. */
public class Absent {}
