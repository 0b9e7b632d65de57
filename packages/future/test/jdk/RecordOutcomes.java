import java.util.*;
import java.util.concurrent.*;
import java.util.function.*;

/**
 * Records what the JDK's CompletableFuture does for each stage under each order of success, failure and cancellation.
 *
 * Usage: java RecordOutcomes.java > outcomes.tsv
 *
 * A line has five fields: the stage, whether its callback "returns" or "throws", the events, the state of the stage
 * after each event, and the calls of the callback. The stage "out" is added to the futures "a" and "b" by the event
 * "attach", and a composing callback returns the future "inner". On the lines for "self" there is no stage: the states
 * are those of "a", after what the call returned. Each ...Async form is run too, and must agree with the plain form.
 */
public class RecordOutcomes {
  static final List<String> ENDS = List.of("complete", "fail", "cancel");
  static final Executor DIRECT = Runnable::run;

  public static void main(String[] args) {
    System.out.println("# Recorded by RecordOutcomes.java from " + System.getProperty("java.vm.name") + " " + System.getProperty("java.version"));
    for (String stage : "thenApply thenAccept thenRun exceptionally handle whenComplete".split(" ")) recordStage(stage, "a");
    for (String stage : "thenCompose exceptionallyCompose".split(" ")) recordStage(stage, "a", "inner");
    for (String stage : "thenCombine thenAcceptBoth runAfterBoth applyToEither acceptEither runAfterEither allOf anyOf".split(" ")) {
      recordStage(stage, "a", "b");
    }
    String[] calls = "complete fail cancel failWithCancellation orTimeout completeOnTimeout".split(" ");
    for (String first : calls) for (String second : calls) recordSelf(first, second);
  }

  static void recordStage(String stage, String... futures) {
    List<List<String>> sets = List.of(List.of("attach"));
    for (String future : futures) {
      sets = sets.stream().flatMap(set -> ENDS.stream().map(end -> with(set, set.size(), future + "." + end))).toList();
    }
    for (List<String> set : sets) {
      for (List<String> events : orders(set)) {
        record(stage, false, events);
        if (!stage.endsWith("Of")) record(stage, true, events);
        for (int at = events.indexOf("attach") + 1; at < events.size(); at++) record(stage, false, with(events, at, "out.cancel"));
      }
    }
  }

  static void record(String stage, boolean throwing, List<String> events) {
    String line = new RecordOutcomes(throwing).play(stage, events);
    if (!stage.endsWith("Of") && !line.equals(new RecordOutcomes(throwing).play(stage + "Async", events))) {
      throw new AssertionError(stage + "Async differs from the plain form on " + events);
    }
    System.out.println(String.join("\t", stage, throwing ? "throws" : "returns", String.join(" ", events), line));
  }

  static void recordSelf(String... calls) {
    var future = new CompletableFuture<Object>();
    var states = Arrays.stream(calls).map(call -> act(future, "a", call) + "," + state(future)).toList();
    System.out.println(String.join("\t", "self", "returns", "a." + String.join(" a.", calls), String.join(" ", states), "-"));
  }

  final Map<String, CompletableFuture<Object>> futures = new HashMap<>();
  final List<String> calls = new ArrayList<>();
  final boolean throwing;

  RecordOutcomes(boolean throwing) {
    this.throwing = throwing;
    for (String name : List.of("a", "b", "inner")) futures.put(name, new CompletableFuture<>());
  }

  @SuppressWarnings("unchecked")
  String play(String stage, List<String> events) {
    var states = new ArrayList<String>();
    for (String event : events) {
      String[] parts = event.split("\\.");
      if (event.equals("attach")) futures.put("out", (CompletableFuture<Object>) attach(stage));
      else act(futures.get(parts[0]), parts[0], parts[1]);
      states.add(futures.containsKey("out") ? state(futures.get("out")) : "-");
    }
    return String.join(" ", states) + "\t" + (calls.isEmpty() ? "-" : String.join(" ", calls));
  }

  CompletableFuture<?> attach(String stage) {
    CompletableFuture<Object> a = futures.get("a"), b = futures.get("b");
    Function<Object, CompletableFuture<Object>> compose = x -> {
      call(x);
      return futures.get("inner");
    };
    return switch (stage) {
      case "thenApply" -> a.thenApply(x -> call(x));
      case "thenApplyAsync" -> a.thenApplyAsync(x -> call(x), DIRECT);
      case "thenAccept" -> a.thenAccept(x -> call(x));
      case "thenAcceptAsync" -> a.thenAcceptAsync(x -> call(x), DIRECT);
      case "thenRun" -> a.thenRun(() -> call());
      case "thenRunAsync" -> a.thenRunAsync(() -> call(), DIRECT);
      case "thenCompose" -> a.thenCompose(compose);
      case "thenComposeAsync" -> a.thenComposeAsync(compose, DIRECT);
      case "exceptionally" -> a.exceptionally(e -> call(e));
      case "exceptionallyAsync" -> a.exceptionallyAsync(e -> call(e), DIRECT);
      case "exceptionallyCompose" -> a.exceptionallyCompose(compose::apply);
      case "exceptionallyComposeAsync" -> a.exceptionallyComposeAsync(compose::apply, DIRECT);
      case "handle" -> a.handle((x, e) -> call(x, e));
      case "handleAsync" -> a.handleAsync((x, e) -> call(x, e), DIRECT);
      case "whenComplete" -> a.whenComplete((x, e) -> call(x, e));
      case "whenCompleteAsync" -> a.whenCompleteAsync((x, e) -> call(x, e), DIRECT);
      case "thenCombine" -> a.thenCombine(b, (x, y) -> call(x, y));
      case "thenCombineAsync" -> a.thenCombineAsync(b, (x, y) -> call(x, y), DIRECT);
      case "thenAcceptBoth" -> a.thenAcceptBoth(b, (x, y) -> call(x, y));
      case "thenAcceptBothAsync" -> a.thenAcceptBothAsync(b, (x, y) -> call(x, y), DIRECT);
      case "runAfterBoth" -> a.runAfterBoth(b, () -> call());
      case "runAfterBothAsync" -> a.runAfterBothAsync(b, () -> call(), DIRECT);
      case "applyToEither" -> a.applyToEither(b, x -> call(x));
      case "applyToEitherAsync" -> a.applyToEitherAsync(b, x -> call(x), DIRECT);
      case "acceptEither" -> a.acceptEither(b, x -> call(x));
      case "acceptEitherAsync" -> a.acceptEitherAsync(b, x -> call(x), DIRECT);
      case "runAfterEither" -> a.runAfterEither(b, () -> call());
      case "runAfterEitherAsync" -> a.runAfterEitherAsync(b, () -> call(), DIRECT);
      case "allOf" -> CompletableFuture.allOf(a, b);
      case "anyOf" -> CompletableFuture.anyOf(a, b);
      default -> throw new IllegalArgumentException(stage);
    };
  }

  Object call(Object... args) {
    calls.add("(" + String.join(",", Arrays.stream(args).map(RecordOutcomes::show).toList()) + ")");
    if (throwing) throw new RuntimeException("callback");
    return "result";
  }

  static boolean act(CompletableFuture<Object> future, String name, String action) {
    return switch (action) {
      case "complete" -> future.complete(name);
      case "fail" -> future.completeExceptionally(new RuntimeException(name));
      case "cancel" -> future.cancel(true);
      case "failWithCancellation" -> future.completeExceptionally(new CancellationException());
      case "orTimeout" -> whenDone(future.orTimeout(1, TimeUnit.MILLISECONDS)) == future;
      case "completeOnTimeout" -> whenDone(future.completeOnTimeout("fallback", 1, TimeUnit.MILLISECONDS)) == future;
      default -> throw new IllegalArgumentException(action);
    };
  }

  static CompletableFuture<Object> whenDone(CompletableFuture<Object> future) {
    future.handle((value, error) -> null).join();
    return future;
  }

  static String state(CompletableFuture<Object> future) {
    if (!future.isDone()) return "pending";
    if (future.isCancelled()) return "cancelled";
    return future.handle((value, error) -> show(error == null ? value : error)).join();
  }

  /** Looks through CompletionException, since Threadwright does not wrap errors. */
  static String show(Object value) {
    if (value instanceof CompletionException wrapper) return show(wrapper.getCause());
    if (value instanceof CancellationException) return "!cancellation";
    if (value instanceof TimeoutException) return "!timeout";
    return value instanceof Throwable error ? "!" + error.getMessage() : String.valueOf(value);
  }

  static List<List<String>> orders(List<String> events) {
    if (events.size() == 1) return List.of(events);
    var orders = new ArrayList<List<String>>();
    for (List<String> rest : orders(events.subList(1, events.size()))) {
      for (int at = 0; at <= rest.size(); at++) orders.add(with(rest, at, events.get(0)));
    }
    return orders;
  }

  static List<String> with(List<String> events, int at, String event) {
    var longer = new ArrayList<>(events);
    longer.add(at, event);
    return longer;
  }
}
