#nullable enable

using System;
using System.Collections.Generic;
using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using AOT;

namespace Tickback
{
    /// <summary>
    /// The way from the engine's callbacks to a game. IL2CPP can only call static methods that are marked for it. No
    /// exception may pass through the engine, so the first is kept for the caller, and no callback runs after it.
    /// </summary>
    internal sealed unsafe class Bridge : IDisposable
    {
        // The engine holds only their addresses.
        private static readonly List<Delegate> Kept = new List<Delegate>();

        internal static readonly IntPtr
            StartCall = Pointer<TbGame.Start>(Start),
#if NET
            StepCall = (IntPtr)(delegate* unmanaged[Cdecl]<void*, void*, TbTick*, void>)&Step,
#else
            StepCall = Pointer<TbGame.Step>(Step),
#endif
            SaveCall = Pointer<TbGame.Save>(Save),
            LoadCall = Pointer<TbGame.Load>(Load),
            ValidateCall = Pointer<TbGame.Validate>(Validate),
            MergeCall = Pointer<TbGame.Merge>(Merge),
            RepeatCall = Pointer<TbGame.Repeat>(Repeat),
            PredictCall = Pointer<TbGame.Predict>(Predict),
            PermitsInputCall = Pointer<TbGame.PermitsInput>(PermitsInput),
            PermitsCommandCall = Pointer<TbGame.PermitsCommand>(PermitsCommand),
            SendCall = Pointer<TbTransport.Send>(Send),
            ReceiveCall = Pointer<TbTransport.Receive>(Receive),
            InputCall = Pointer<TbInputFn>(Input),
            PathCall = Pointer<TbPathFn>(Path);

        private GCHandle self;
        private Pins? path;
        private ExceptionDispatchInfo? fault;

        public Bridge(Game game) => (Game, self) = (game ?? throw new ArgumentNullException(nameof(game)), GCHandle.Alloc(this));

        public Game Game { get; }

        public void* User => (void*)GCHandle.ToIntPtr(self);

        public bool IsFaulted => fault != null;

        public ITransport? Transport { get; set; }

        /// <summary>The <see cref="InputScript{TInput}"/> of the call that is being made.</summary>
        public Delegate? Script { get; set; }

        public Func<int, string>? ReplayPath { get; set; }

        public TbGame* Describe(Pins pins)
        {
            TbGame game = Game.Describe(pins);
            game.user = User;
            return pins.Of(new[] { game });
        }

        public void Rethrow() => fault?.Throw();

        public void RefuseIfFaulted()
        {
            if (fault != null)
            {
                throw new InvalidOperationException("A callback has thrown, so this can only be disposed.", fault.SourceException);
            }
        }

        public void Dispose()
        {
            path?.Dispose();
            path = null;
            if (self.IsAllocated)
            {
                self.Free();
            }
        }

        private static IntPtr Pointer<T>(T callback) where T : Delegate
        {
            Kept.Add(callback);
            return Marshal.GetFunctionPointerForDelegate(callback);
        }

        private static Bridge Of(void* user) => (Bridge)GCHandle.FromIntPtr((IntPtr)user).Target!;

        private static Game? GameOf(void* user) => Of(user) is { fault: null } bridge ? bridge.Game : null;

        private static byte Fail(void* user, Exception exception)
        {
            Of(user).fault ??= ExceptionDispatchInfo.Capture(exception);
            return 1;
        }

        [MonoPInvokeCallback(typeof(TbGame.Start))]
        private static void Start(void* user, void* state, TbSetup* setup)
        {
            try { GameOf(user)?.OnStart(state, new Setup(setup)); }
            catch (Exception exception) { Fail(user, exception); }
        }

#if NET
        [UnmanagedCallersOnly(CallConvs = new[] { typeof(System.Runtime.CompilerServices.CallConvCdecl) })]
#else
        [MonoPInvokeCallback(typeof(TbGame.Step))]
#endif
        private static void Step(void* user, void* state, TbTick* tick)
        {
            try { GameOf(user)?.OnStep(state, tick); }
            catch (Exception exception) { Fail(user, exception); }
        }

        [MonoPInvokeCallback(typeof(TbGame.Save))]
        private static void Save(void* user, IntPtr writer)
        {
            try { GameOf(user)?.OnSave(new StateWriter(writer)); }
            catch (Exception exception) { Fail(user, exception); }
            // This keeps a broken state from other peers and from replays.
            if (GameOf(user) == null)
            {
                Native.tb_write_fail(writer, Native.Utf8("a callback has thrown"));
            }
        }

        // After a fault this agrees, since the engine takes a refusal of the game's own snapshot for a bug.
        [MonoPInvokeCallback(typeof(TbGame.Load))]
        private static byte Load(void* user, void* data, nuint length)
        {
            try { return Native.Byte(GameOf(user)?.OnLoad(new ReadOnlySpan<byte>(data, (int)length)) ?? true); }
            catch (Exception exception) { return Fail(user, exception); }
        }

        [MonoPInvokeCallback(typeof(TbGame.Validate))]
        private static byte Validate(void* user, void* state)
        {
            try { return Native.Byte(GameOf(user)?.OnValidate(state) ?? true); }
            catch (Exception exception) { return Fail(user, exception); }
        }

        [MonoPInvokeCallback(typeof(TbGame.Merge))]
        private static void Merge(void* user, void* earlier, void* later, nuint length)
        {
            try { GameOf(user)?.OnMerge(earlier, later); }
            catch (Exception exception) { Fail(user, exception); }
        }

        [MonoPInvokeCallback(typeof(TbGame.Repeat))]
        private static void Repeat(void* user, void* input, nuint length)
        {
            try { GameOf(user)?.OnRepeat(input); }
            catch (Exception exception) { Fail(user, exception); }
        }

        [MonoPInvokeCallback(typeof(TbGame.Predict))]
        private static void Predict(void* user, byte seat, uint ahead, void* input, nuint length)
        {
            try { GameOf(user)?.OnPredict(seat, (int)ahead, input); }
            catch (Exception exception) { Fail(user, exception); }
        }

        [MonoPInvokeCallback(typeof(TbGame.PermitsInput))]
        private static byte PermitsInput(void* user, byte seat, void* input, nuint length)
        {
            try { return Native.Byte(GameOf(user)?.OnPermitsInput(seat, input) ?? true); }
            catch (Exception exception) { return Fail(user, exception); }
        }

        [MonoPInvokeCallback(typeof(TbGame.PermitsCommand))]
        private static byte PermitsCommand(void* user, byte seat, void* data, nuint length)
        {
            try { return Native.Byte(GameOf(user)?.OnPermitsCommand(seat, new ReadOnlySpan<byte>(data, (int)length)) ?? true); }
            catch (Exception exception) { return Fail(user, exception); }
        }

        [MonoPInvokeCallback(typeof(TbInputFn))]
        private static void Input(void* user, byte seat, ulong frame, void* input, nuint length)
        {
            try { GameOf(user)?.OnScript(Of(user).Script!, seat, (long)frame, input); }
            catch (Exception exception) { Fail(user, exception); }
        }

        // The transport still runs after a fault, for the goodbye.
        [MonoPInvokeCallback(typeof(TbTransport.Send))]
        private static void Send(void* user, Address* to, void* data, nuint length)
        {
            try { Of(user).Transport!.Send(*to, new ReadOnlySpan<byte>(data, (int)length)); }
            catch (Exception exception) { Fail(user, exception); }
        }

        [MonoPInvokeCallback(typeof(TbTransport.Receive))]
        private static nuint Receive(void* user, Address* from, void* buffer, nuint capacity)
        {
            try { return (nuint)Of(user).Transport!.Receive(out *from, new Span<byte>(buffer, (int)capacity)); }
            catch (Exception exception) { Fail(user, exception); return 0; }
        }

        [MonoPInvokeCallback(typeof(TbPathFn))]
        private static byte* Path(void* user, uint number)
        {
            Bridge bridge = Of(user);
            bridge.path?.Dispose();
            try { return (bridge.path = new Pins()).Text(bridge.ReplayPath!((int)number)); }
            catch (Exception exception) { Fail(user, exception); return null; }
        }
    }
}

#if !UNITY_5_3_OR_NEWER
namespace AOT
{
    /// <summary>Unity has its own, and Mono's compiler knows it by its name.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute : Attribute
    {
        public MonoPInvokeCallbackAttribute(Type type) => Type = type;

        public Type Type { get; }
    }
}
#endif
