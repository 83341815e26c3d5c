package library;

import java.util.TimerTask;

/** The service defines it from bytes, so it has no class file. It gets the hook that every TimerTask gets. */
public class Generated extends TimerTask {
    @Override
    public void run() {}

    public void repeat(int times) {}
}
