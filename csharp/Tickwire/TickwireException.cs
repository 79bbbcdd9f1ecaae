#nullable enable
using System;

namespace Tickwire
{
    /// <summary>
    /// A sound call could not be carried out, as for a port that is taken or an entity that has gone. A
    /// mistake in the call is an <see cref="ArgumentException"/> or an <see cref="InvalidOperationException"/>.
    /// </summary>
    public sealed class TickwireException : Exception
    {
        internal TickwireException(string message) : base(message) { }

        /// <summary>Throws for a failure, and otherwise says whether something was found.</summary>
        internal static unsafe bool Check(int status)
        {
            const int BadArgument = -1, StaleHandle = -2, WrongSize = -3, InCallback = -4, WrongEnd = -5;
            if (status >= 0) return status == Native.TW_OK;
            string message = Utf8.Read(Native.tw_error());
            throw status switch
            {
                BadArgument or WrongSize => new ArgumentException(message),
                StaleHandle => new ObjectDisposedException(nameof(World), message),
                InCallback or WrongEnd => new InvalidOperationException(message),
                _ => (Exception)new TickwireException(message),
            };
        }
    }
}
