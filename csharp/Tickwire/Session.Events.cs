#nullable enable
using System;
using System.Collections.Generic;
using System.Threading.Tasks;

namespace Tickwire
{
    public sealed unsafe partial class Session
    {
        private readonly Dictionary<uint, Action<tw_event>> listeners = new Dictionary<uint, Action<tw_event>>();
        /// <summary>Each is given null when the session is disposed of.</summary>
        private readonly Dictionary<ulong, Action<tw_event?>> calls = new Dictionary<ulong, Action<tw_event?>>();

        /// <summary>On a server that authenticates.</summary>
        public event Action<JoinRequest>? JoinRequested;
        /// <summary>On a server. A host's own player joins too.</summary>
        public event Action<Player>? PlayerJoined;
        /// <summary>On a server, with the reason. The player's entities stay.</summary>
        public event Action<Player, string>? PlayerLeft;
        /// <summary>This client has joined, or is back after an interruption.</summary>
        public event Action? Connected;
        /// <summary>This client's connection broke, for this reason, and it is reconnecting.</summary>
        public event Action<string>? Interrupted;
        /// <summary>This client is out for good, for this reason.</summary>
        public event Action<string>? Disconnected;
        /// <summary>What this client's step spawned under the first id now has the second.</summary>
        public event Action<Entity, Entity>? SpawnMatched;
        /// <summary>The first of a kind of mistake that no call could report.</summary>
        public event Action<string>? Warning;

        /// <summary>Listens for one type of message. One from the server comes when its tick is drawn.</summary>
        public void On<T>(Action<T, Sender> listener) where T : unmanaged
        {
            listeners.TryGetValue(Place<T>(), out Action<tw_event>? earlier);
            listeners[Place<T>()] = earlier + (came => listener(*(T*)came.value, new Sender(came)));
        }

        /// <summary>
        /// An RPC to the server, or to a player. The task ends inside a later update, with the reply or with a
        /// <see cref="TickwireException"/>, so never block on it.
        /// </summary>
        public Task<TReply> CallAsync<TRequest, TReply>(TRequest request, TimeSpan timeout, Player player = default)
            where TRequest : unmanaged
            where TReply : unmanaged
        {
            ulong call;
            uint milliseconds = checked((uint)timeout.TotalMilliseconds);
            Check(Native.tw_call(Handle, player.Id, Place<TRequest>(), &request, (nuint)sizeof(TRequest), Place<TReply>(), milliseconds, &call));
            var outcome = new TaskCompletionSource<TReply>();
            calls[call] = ending =>
            {
                if (!(ending is tw_event came)) outcome.SetCanceled();
                else if (came.kind == Native.TW_REPLY) outcome.SetResult(*(TReply*)came.value);
                else outcome.SetException(new TickwireException(Utf8.Read(came.text)));
            };
            return outcome.Task;
        }

        /// <summary>Answers a call, now or later.</summary>
        public void Reply<T>(Sender caller, T reply) where T : unmanaged =>
            Check(Native.tw_reply(Handle, caller.Request, Place<T>(), &reply, (nuint)sizeof(T)));

        /// <summary>Lets someone in. It gives the player, or none if they have given up.</summary>
        public Player Accept(JoinRequest request) => Admit(request, null);

        /// <summary>Turns someone away, and tells them why.</summary>
        public void Refuse(JoinRequest request, string why) => Admit(request, Utf8.Write(why));

        private Player Admit(JoinRequest request, byte[]? refusal)
        {
            ulong player;
            fixed (byte* text = refusal) Check(Native.tw_admit(Handle, request.Request, text, &player));
            return new Player(player);
        }

        private void CancelCalls()
        {
            foreach (Action<tw_event?> call in calls.Values) call(null);
            calls.Clear();
        }

        private void RaiseEvents()
        {
            var came = new tw_event { size = (nuint)sizeof(tw_event) };
            // A listener may dispose of the session.
            while (!handle.IsClosed && Check(Native.tw_poll(Handle, &came)))
            {
                switch (came.kind)
                {
                    case Native.TW_JOIN_REQUESTED: JoinRequested?.Invoke(new JoinRequest(came.request, Utf8.Read(came.text))); break;
                    case Native.TW_PLAYER_JOINED: PlayerJoined?.Invoke(new Player(came.player)); break;
                    case Native.TW_PLAYER_LEFT: PlayerLeft?.Invoke(new Player(came.player), Utf8.Read(came.text)); break;
                    case Native.TW_CONNECTED: Connected?.Invoke(); break;
                    case Native.TW_INTERRUPTED: Interrupted?.Invoke(Utf8.Read(came.text)); break;
                    case Native.TW_DISCONNECTED: Disconnected?.Invoke(Utf8.Read(came.text)); break;
                    case Native.TW_SPAWN_MATCHED: SpawnMatched?.Invoke(new Entity(came.provisional), new Entity(came.entity)); break;
                    case Native.TW_WARNING: Warning?.Invoke(Utf8.Read(came.text)); break;
                    case Native.TW_RECEIVED when listeners.TryGetValue(came.message, out Action<tw_event>? listener): listener(came); break;
                    case Native.TW_REPLY or Native.TW_CALL_FAILED:
                        Action<tw_event?> call = calls[came.request];
                        calls.Remove(came.request);
                        call(came);
                        break;
                }
            }
        }
    }
}
