#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;

namespace Tickwire
{
    /// <summary>One tick of the world, for the rules that the server and its clients all run.</summary>
    public sealed unsafe class Step : World
    {
        // IL2CPP can call back only into a static method that has the attribute.
        internal static readonly Native.tw_update_step_delegate Callback = Run;

        [ThreadStatic] private static Step? running;
        private tw_world* handle;
        private Action<Step>? rules;
        private ExceptionDispatchInfo? thrown;

        internal Step(Dictionary<Type, uint> places) : base(places) { }

        internal static bool IsRunning => running != null;

        private protected override tw_world* Handle => handle;

        /// <summary>Whether a client is running this tick again, after a rollback.</summary>
        public bool IsResimulating => Info.is_resimulating != 0;

        /// <summary>This tick's input from the entity's owner, or null if there is none.</summary>
        public T? Input<T>(Entity entity) where T : unmanaged
        {
            T input = default;
            Place<T>();
            return Check(Native.tw_input(Handle, entity.Id, &input, (nuint)sizeof(T))) ? input : (T?)null;
        }

        /// <summary>Whether a one-off effect, such as a sound, is new: false when a rollback meets it again.</summary>
        public bool Once(uint effect, Entity entity) => Check(Native.tw_once(Handle, effect, entity.Id));

        /// <summary>An exception cannot pass through the library, so the first is thrown when it returns.</summary>
        internal int Update(tw_world* world, double seconds, void* input, int inputSize, Action<Step>? step)
        {
            if (IsRunning) throw new InvalidOperationException("a step cannot update a session");
            (running, rules) = (this, step);
            int status = Native.tw_update(world, seconds, input, (nuint)inputSize, Callback, null);
            ExceptionDispatchInfo? first = thrown;
            (running, thrown) = (null, null);
            first?.Throw();
            return status;
        }

        [MonoPInvokeCallback(typeof(Native.tw_update_step_delegate))]
        private static void Run(tw_world* world, void* user)
        {
            Step step = running!;
            step.handle = world;
            try
            {
                step.rules?.Invoke(step);
            }
            catch (Exception exception)
            {
                step.thrown ??= ExceptionDispatchInfo.Capture(exception);
            }
        }

        /// <summary>IL2CPP and Mono know it by its name.</summary>
        [AttributeUsage(AttributeTargets.Method)]
        private sealed class MonoPInvokeCallbackAttribute : Attribute
        {
            public MonoPInvokeCallbackAttribute(Type type) => Type = type;

            public Type Type { get; }
        }
    }
}
