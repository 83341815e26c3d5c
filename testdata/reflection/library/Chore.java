package library;

import java.util.TimerTask;

/** A library's class. It is out of scope, but gets the hook that every TimerTask gets. */
public class Chore extends TimerTask {
    @Override
    public void run() {}

    public void postpone(long minutes) {}
}
