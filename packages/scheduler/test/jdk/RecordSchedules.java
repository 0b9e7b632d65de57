import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.*;
import java.util.concurrent.*;

/**
 * Drives the JDK's own ScheduledThreadPoolExecutor with seeded random operations, in real time, and prints what it
 * does, one JSON trace a line. README.md beside this file describes the format.
 *
 * Usage: java RecordSchedules.java FIRST_SEED LAST_SEED
 */
public class RecordSchedules {
  static final long TICK_MS = 500;
  static final int LAST_TICK = 40;
  static final String[] KINDS = {"delayed", "delayed", "fixedRate", "fixedRate", "fixedDelay"};

  public static void main(String[] args) throws Exception {
    ExecutorService recorders = Executors.newCachedThreadPool();
    Map<Integer, List<Future<String>>> takes = new TreeMap<>();
    for (int seed = Integer.parseInt(args[0]); seed <= Integer.parseInt(args[1]); seed++) {
      RecordSchedules first = new RecordSchedules(seed), second = new RecordSchedules(seed);
      takes.put(seed, List.of(recorders.submit(first::record), recorders.submit(second::record)));
      Thread.sleep(23);
    }
    for (var take : takes.entrySet()) {
      String trace = take.getValue().get(0).get();
      if (trace != null && trace.equals(take.getValue().get(1).get())) System.out.println(trace);
      else System.err.println("seed " + take.getKey() + " left out: " + (trace == null ? "a tie" : "two recordings differ"));
    }
    recorders.shutdown();
  }

  record Run(int job, long due, double start, double end, boolean interrupted) {}

  /** A task whose runs take `durations` in turn. */
  final class Job implements Runnable {
    final int id = jobs.size();
    final String kind = KINDS[random.nextInt(KINDS.length)];
    final int delay = random.nextInt(14) - 1, interval = 3 + random.nextInt(7);
    final int[] durations = {1 + random.nextInt(2), 1 + random.nextInt(random.nextInt(4) == 0 ? 16 : 3), 1};
    final int throwsOnRun = random.nextInt(8) == 0 ? random.nextInt(3) : -1;
    final CompletableFuture<ScheduledFuture<?>> future = new CompletableFuture<>();
    int count;

    public void run() {
      long due = noteDue();
      double start = halfTicks();
      boolean interrupted = false;
      try { sleepUntil(start + durations[count % durations.length]); } catch (InterruptedException stop) { interrupted = true; }
      runs.add(new Run(id, due, start, halfTicks(), interrupted));
      if (count++ == throwsOnRun && !interrupted) throw new IllegalStateException();
    }

    long noteDue() {
      long due = Math.round(ticks() + future.join().getDelay(MILLISECONDS) / (double) TICK_MS);
      if (due <= ticks() + 0.25 && dueJobs.computeIfAbsent(due, tick -> id) != id) sharesTick = true;
      return due;
    }

    ScheduledFuture<?> schedule() {
      long first = delay * TICK_MS, every = interval * TICK_MS;
      return switch (kind) {
        case "delayed" -> pool.schedule(this, first, MILLISECONDS);
        case "fixedRate" -> pool.scheduleAtFixedRate(this, first, every, MILLISECONDS);
        default -> pool.scheduleWithFixedDelay(this, first, every, MILLISECONDS);
      };
    }
  }

  final int seed;
  final Random random;
  final List<Job> jobs = new ArrayList<>();
  final List<Run> runs = new CopyOnWriteArrayList<>();
  final List<String> steps = new ArrayList<>();
  final Map<Long, Integer> dueJobs = new ConcurrentHashMap<>();
  volatile boolean sharesTick;
  ScheduledThreadPoolExecutor pool;
  long origin;
  volatile double terminatedAt;

  RecordSchedules(int seed) { this.seed = seed; random = new Random(new SplittableRandom(seed).nextLong()); }

  double ticks() { return (System.nanoTime() - origin) / 1e6 / TICK_MS; }

  double halfTicks() { return Math.round(ticks() * 2) / 2.0; }

  void sleepUntil(double tick) throws InterruptedException { Thread.sleep(Math.max(0, (long) ((tick - ticks()) * TICK_MS))); }

  /** Null if the order of events was left to chance. */
  String record() throws InterruptedException {
    int threads = seed % 2 == 0 ? 1 : 8;
    pool = new ScheduledThreadPoolExecutor(threads) {
      protected void terminated() { terminatedAt = halfTicks(); }
    };
    pool.setRemoveOnCancelPolicy(true);
    origin = System.nanoTime();
    int shutdownAt = 12 + random.nextInt(40), stopAt = Math.min(LAST_TICK, 20 + random.nextInt(40));
    for (int tick = 0; tick <= stopAt; tick++) {
      sleepUntil(tick);
      if (jobs.size() < (threads == 1 ? 4 : 7) && (tick == 0 || random.nextInt(4) == 0)) schedule(tick);
      sleepUntil(tick + 0.5);
      jobs.stream().filter(job -> !job.future.join().isDone()).forEach(Job::noteDue);
      if (tick == stopAt) shutdownNow(tick + 0.5);
      else if (tick == shutdownAt) { pool.shutdown(); step(tick + 0.5, "shutdown", ""); }
      else if (random.nextInt(16) == 0) cancel(tick + 0.5, jobs.get(random.nextInt(jobs.size())));
    }
    pool.awaitTermination(1, TimeUnit.MINUTES);
    if (hasTie(threads)) return null;
    List<String> lines = runs.stream()
        .sorted(Comparator.comparingDouble(Run::start).thenComparingInt(Run::job))
        .map(run -> "{\"job\":%d,\"due\":%d,\"start\":%s,\"end\":%s,\"interrupted\":%b}"
            .formatted(run.job, run.due, run.start, run.end, run.interrupted))
        .toList();
    return "{\"seed\":%d,\"threads\":%d,\"steps\":%s,\"runs\":%s,\"terminatedAt\":%s}"
        .formatted(seed, threads, steps, lines, terminatedAt).replace(" ", "");
  }

  /** Two tasks that want the one thread on the same tick, or a run that is moved onto the half ticks of the steps. */
  boolean hasTie(int threads) {
    return (threads == 1 && sharesTick) || runs.stream().anyMatch(run -> run.start % 1 != 0);
  }

  void step(double at, String op, String fields) { steps.add("{\"at\":%s,\"op\":\"%s\"%s}".formatted(at, op, fields)); }

  void schedule(int at) {
    Job job = new Job();
    boolean accepted = true;
    try {
      job.future.complete(job.schedule());
      jobs.add(job);
    } catch (RejectedExecutionException refusal) { accepted = false; }
    step(at, job.kind, ",\"job\":%d,\"delay\":%d,\"interval\":%d,\"durations\":%s,\"throwsOnRun\":%d,\"result\":%b"
        .formatted(job.id, job.delay, job.interval, Arrays.toString(job.durations), job.throwsOnRun, accepted));
  }

  void cancel(double at, Job job) {
    step(at, "cancel", ",\"job\":%d,\"result\":%b".formatted(job.id, job.future.join().cancel(true)));
  }

  void shutdownNow(double at) {
    List<Runnable> unstarted = pool.shutdownNow();
    List<Integer> ids = jobs.stream().filter(job -> unstarted.contains(job.future.join())).map(job -> job.id).toList();
    step(at, "shutdownNow", ",\"result\":" + ids);
  }
}
