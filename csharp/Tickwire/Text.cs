#nullable enable
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Tickwire
{
    /// <summary>A string of up to 31 bytes of UTF-8, as a field.</summary>
    public unsafe struct Text32
    {
        private fixed byte bytes[32];

        /// <summary>Throws an <see cref="ArgumentException"/> if it does not fit.</summary>
        public static implicit operator Text32(string text) => Utf8.Pack<Text32>(text);
        /// <inheritdoc/>
        public override readonly string ToString() => Utf8.Unpack(this);
    }

    /// <summary>A string of up to 255 bytes of UTF-8, as a field.</summary>
    public unsafe struct Text256
    {
        private fixed byte bytes[256];

        /// <summary>Throws an <see cref="ArgumentException"/> if it does not fit.</summary>
        public static implicit operator Text256(string text) => Utf8.Pack<Text256>(text);
        /// <inheritdoc/>
        public override readonly string ToString() => Utf8.Unpack(this);
    }

    internal static unsafe class Utf8
    {
        public static string Read(byte* text)
        {
            int length = 0;
            while (text[length] != 0) length++;
            return Encoding.UTF8.GetString(text, length);
        }

        /// <summary>With the closing zero.</summary>
        public static byte[] Write(string text) =>
            text.IndexOf('\0') < 0 ? Encoding.UTF8.GetBytes(text + '\0') : throw new ArgumentException("text cannot hold a zero character");

        public static T Pack<T>(string text) where T : unmanaged
        {
            byte[] bytes = Write(text);
            if (bytes.Length > sizeof(T)) throw new ArgumentException($"the text is {bytes.Length - 1} bytes, and a {typeof(T).Name} holds {sizeof(T) - 1}");
            T packed = default;
            Marshal.Copy(bytes, 0, (IntPtr)(&packed), bytes.Length);
            return packed;
        }

        public static string Unpack<T>(T packed) where T : unmanaged => Read((byte*)&packed);
    }

    /// <summary>Holds the arrays and strings of one call in place.</summary>
    internal sealed unsafe class Pins : IDisposable
    {
        private readonly List<GCHandle> handles = new List<GCHandle>();

        public T* Of<T>(T[] array) where T : unmanaged
        {
            handles.Add(GCHandle.Alloc(array, GCHandleType.Pinned));
            return (T*)handles[handles.Count - 1].AddrOfPinnedObject();
        }

        public byte* Of(string? text) => text == null ? null : Of(Utf8.Write(text));

        public void Dispose() => handles.ForEach(handle => handle.Free());
    }
}
