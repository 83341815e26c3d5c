package rootline.hooks;

import java.util.TimerTask;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ForkJoinTask;
import rootline.calls.ThreadState;
import rootline.memory.FieldSlot;
import rootline.memory.Reflection;
import rootline.memory.WeakIdentityMap;
import rootline.wire.Anchor;

/** Makes work that is handed to another thread a child of the call that handed it over. No task is wrapped. */
final class Tasks extends Hook {
    private static final String ADAPTER = "java.util.concurrent.ForkJoinTask$";
    private static final FieldSlot PERIOD = Reflection.slot(TimerTask.class, "period");

    /** For each task that is run by a method of its own, the span that created it. */
    private final WeakIdentityMap<Anchor> makers = new WeakIdentityMap<>();
    /**
     * For each pool and each task in its queue, the spans that submitted the task. One object may be queued several
     * times.
     */
    private final WeakIdentityMap<WeakIdentityMap<Handovers>> queued = new WeakIdentityMap<>();

    /** The spans that have handed over one task, the earliest first. */
    private static final class Handovers extends ConcurrentLinkedQueue<Anchor> {
        private static final long serialVersionUID = 1;
    }

    void watch() {
        HookPoints.add(this, "java/lang/", "Thread VirtualThread", "start");
        String concurrent = "java/util/concurrent/";
        HookPoints.add(this, concurrent, "ThreadPoolExecutor", "execute reject remove shutdownNow runWorker getTask");
        HookPoints.add(this, concurrent, "FutureTask", "<init> run runAndReset");
        HookPoints.add(this, concurrent, "ForkJoinTask", "<init> doExec");
        HookPoints.add(
                this,
                concurrent + "ForkJoinTask$",
                "AdaptedRunnable AdaptedRunnableAction AdaptedCallable RunnableExecuteAction",
                "<init>");
        HookPoints.add(
                this,
                concurrent + "ForkJoinTask$",
                "AdaptedInterruptibleCallable AdaptedInterruptibleRunnable InvokeAnyTask",
                "<init>");
        // A stage is a ForkJoinTask, but any executor or whoever completes the stage before may run it.
        String future = concurrent + "CompletableFuture$";
        HookPoints.add(this, future, "AsyncSupply AsyncRun", "run");
        HookPoints.add(
                this,
                future,
                "UniApply UniAccept UniRun UniWhenComplete UniHandle UniExceptionally UniCompose",
                "tryFire");
        HookPoints.add(
                this, future, "UniComposeExceptionally BiApply BiAccept BiRun OrApply OrAccept OrRun", "tryFire");
        HookPoints.add(this, "java/util/", "Timer", "sched");
        HookPoints.add(this, HookPoints.BELOW, "java/util/TimerTask", "run()");
        HookPoints.add(this, "org/apache/catalina/core/", "AsyncContextImpl$RunnableWrapper", "<init> run");
        HookPoints.add(
                this, "okhttp3/", "RealCall$AsyncCall internal/connection/RealCall$AsyncCall", "<init> run execute");
    }

    /**
     * Rules out tasks with no known creator, and the scheduler of virtual threads, which uses these classes too and
     * must not be held up.
     */
    @Override
    boolean cares(String method, Object self, Object[] arguments) {
        switch (method) {
            case "<init>":
                String name = self.getClass().getName();
                if (self instanceof ForkJoinTask && name.startsWith("java.")) {
                    return name.startsWith(ADAPTER)
                            ? arguments.length > 0 && !isScheduler(arguments[0])
                            : !name.endsWith("Signaller") && !name.contains("DelayScheduler");
                }
                Object task = arguments.length == 0 ? null : arguments[0];
                boolean adapts = task != null && task.getClass().getClassLoader() == null;
                return !isScheduler(task) && !(adapts && isScheduler(Reflection.field(task, "task")));
            case "start":
            case "runWorker":
            case "getTask":
                return !isScheduler(self) && !isScheduler(Thread.currentThread());
            case "execute":
            case "reject":
            case "remove":
            case "shutdownNow":
            case "sched":
                return true;
            default:
                return makers.get(self) != null;
        }
    }

    @Override
    boolean followsSkipped() {
        return true;
    }

    private static boolean isScheduler(Object object) {
        String name = object == null ? "" : object.getClass().getName();
        return name.startsWith("java.lang.VirtualThread$") || name.startsWith("jdk.internal.");
    }

    @Override
    boolean before(Invocation invocation) {
        ThreadState threadState = invocation.threadState;
        switch (invocation.method) {
            case "<init>":
                rememberParent(makers, invocation.self, threadState);
                return false;
            case "sched":
                rememberParent(makers, invocation.arguments[0], threadState);
                return false;
            case "start":
                rememberParent(ThreadState.ORIGINS, invocation.self, threadState);
                return false;
            case "reject":
                takeSubmitter(invocation.self, invocation.arguments[0]);
                return false;
            case "remove":
                return true;
            case "shutdownNow":
                queued.remove(invocation.self);
                return false;
            case "runWorker":
                invocation.under(
                        takeSubmitter(invocation.self, Reflection.field(invocation.arguments[0], "firstTask")), false);
                return true;
            case "getTask":
                threadState.endFailedConstructors();
                threadState.enter(null, false);
                return true;
            default:
                if (invocation.arguments.length > 0 && invocation.method.equals("execute")) {
                    addSubmitter(invocation.self, invocation.arguments[0], threadState.handOver());
                    return false;
                }
                // A task that repeats is treated like a thread.
                boolean ticks = invocation.self instanceof TimerTask && (Long) PERIOD.read(invocation.self) != 0;
                invocation.under(makers.get(invocation.self), invocation.method.equals("runAndReset") || ticks);
                return true;
        }
    }

    @Override
    void after(Invocation invocation, Object result, Throwable error) {
        if (invocation.method.equals("getTask")) {
            invocation.threadState.enter(takeSubmitter(invocation.self, result), false);
        } else if (invocation.method.equals("remove") && Boolean.TRUE.equals(result)) {
            takeSubmitter(invocation.self, invocation.arguments[0]);
        }
    }

    /** Stores the running span as the parent of a task or a thread. */
    private static void rememberParent(WeakIdentityMap<Anchor> tags, Object task, ThreadState threadState) {
        Anchor anchor = task == null ? null : threadState.handOver();
        if (anchor != null) {
            tags.put(task, anchor);
        }
    }

    /** Remembers the span that submits a task to a pool, unless the span that created the task is known. */
    private void addSubmitter(Object pool, Object task, Anchor anchor) {
        if (task == null || anchor == null || makers.get(task) != null) {
            return;
        }
        queued.putIfAbsent(pool, new WeakIdentityMap<Handovers>())
                .putIfAbsent(task, new Handovers())
                .add(anchor);
    }

    /** Removes and returns the earliest span that submitted a task to a pool, or returns null. */
    private Anchor takeSubmitter(Object pool, Object task) {
        WeakIdentityMap<Handovers> tasks = queued.get(pool);
        Handovers waiting = tasks == null ? null : tasks.get(task);
        return waiting == null ? null : waiting.poll();
    }
}
