import types = require('./piscina.cjs');

// The module is the class, whose static members are the named exports. The namespace adds the names that are types.
declare const Exported: typeof types.Piscina;
type Exported<Input = types.Untyped, Result = types.Untyped> = types.Piscina<Input, Result>;
declare namespace Exported {
  type Piscina<Input = types.Untyped, Result = types.Untyped> = types.Piscina<Input, Result>;
  type ArrayTaskQueue = types.ArrayTaskQueue;
  type FixedQueue = types.FixedQueue;
  type PiscinaTask = types.PiscinaTask;
  type TaskQueue = types.TaskQueue;
}

export = Exported;
