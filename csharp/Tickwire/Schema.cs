#nullable enable
using System;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text.RegularExpressions;

namespace Tickwire
{
    /// <summary>A game's components, messages and input. The other end matches them by name, in any order.</summary>
    public sealed unsafe class Schema
    {
        private const BindingFlags Instance = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;

        /// <summary>Each type's kind and size, and a value of it whose first byte is not zero.</summary>
        private static readonly Dictionary<Type, (uint Kind, int Size, object? Mark)> Kinds = new Dictionary<Type, (uint, int, object?)>
        {
            [typeof(bool)] = (Native.TW_BOOL, 1, true),
            [typeof(sbyte)] = (Native.TW_I8, 1, (sbyte)1),
            [typeof(byte)] = (Native.TW_U8, 1, (byte)1),
            [typeof(short)] = (Native.TW_I16, 2, (short)1),
            [typeof(ushort)] = (Native.TW_U16, 2, (ushort)1),
            [typeof(int)] = (Native.TW_I32, 4, 1),
            [typeof(uint)] = (Native.TW_U32, 4, 1u),
            [typeof(long)] = (Native.TW_I64, 8, 1L),
            [typeof(ulong)] = (Native.TW_U64, 8, 1UL),
            [typeof(float)] = (Native.TW_F32, 4, 0.1f),
            [typeof(double)] = (Native.TW_F64, 8, 0.1),
            [typeof(Player)] = (Native.TW_U64, 8, null),
            [typeof(Entity)] = (Native.TW_ENTITY, 8, null),
            [typeof(Text32)] = (Native.TW_TEXT, 32, null),
            [typeof(Text256)] = (Native.TW_TEXT, 256, null),
        };

        private readonly List<(Type Type, NetTypeAttribute Attribute, int Size, List<(string Name, tw_field Field)> Fields)> types =
            new List<(Type, NetTypeAttribute, int, List<(string, tw_field)>)>();

        /// <summary>Adds a struct that has a <see cref="NetTypeAttribute"/>.</summary>
        public Schema Add<T>() where T : unmanaged
        {
            NetTypeAttribute attribute = typeof(T).GetCustomAttribute<NetTypeAttribute>()
                ?? throw new ArgumentException($"{typeof(T).Name} needs [NetComponent], [NetMessage] or [NetInput]");
            var fields = new List<(string, tw_field)>();
            Describe<T>(typeof(T), Array.Empty<FieldInfo>(), "", new NetFieldAttribute(), fields);
            types.Add((typeof(T), attribute, sizeof(T), fields));
            return this;
        }

        internal Dictionary<Type, uint> Places() =>
            Enumerable.Range(0, types.Count).ToDictionary(place => types[place].Type, place => (uint)place);

        internal tw_type[] Describe(Pins pins) => types.Select(type => new tw_type
        {
            size = (nuint)sizeof(tw_type),
            name = pins.Of(type.Attribute.Name ?? type.Type.Name),
            role = type.Attribute.Role,
            struct_size = (nuint)type.Size,
            field_count = (nuint)type.Fields.Count,
            fields = pins.Of(type.Fields.Select(it => { it.Field.name = pins.Of(it.Name); return it.Field; }).ToArray()),
        }).ToArray();

        private static void Describe<T>(Type of, FieldInfo[] outerPath, string prefix, NetFieldAttribute outer, List<(string, tw_field)> fields)
            where T : unmanaged
        {
            foreach (FieldInfo field in of.GetFields(Instance))
            {
                NetFieldAttribute? own = field.GetCustomAttribute<NetFieldAttribute>();
                NetFieldAttribute options = own ?? outer;
                if (options.Skip) continue;
                string name = prefix + (own?.Name ?? SnakeCase(field.Name));
                FieldInfo[] path = outerPath.Append(field).ToArray();
                (Type type, int count) = Element(field);
                if (Kinds.TryGetValue(type, out var kind) || IsQuaternion(type, out kind))
                {
                    fields.Add((name, Field(options, kind.Kind, Offset<T>(path), kind.Size * count)));
                }
                else if (type.IsValueType && !type.IsPrimitive && count == 1)
                {
                    Describe<T>(type, path, name + ".", options, fields);
                }
                else
                {
                    throw new ArgumentException($"{typeof(T).Name}.{field.Name} is a {field.FieldType.Name}, which cannot be sent");
                }
            }
        }

        private static tw_field Field(NetFieldAttribute options, uint kind, int offset, int size) => new tw_field
        {
            size = (nuint)sizeof(tw_field),
            offset = (nuint)offset,
            member_size = (nuint)size,
            kind = kind,
            flags = (options.Position ? Native.TW_POSITION : 0) | (options.Press ? Native.TW_PRESS : 0)
                | (options.Private ? Native.TW_PRIVATE : 0) | (options.Wrap ? Native.TW_WRAP : 0),
            step = options.Step,
            min = options.Min,
            max = options.Max,
            snap = options.Snap,
            tolerance = options.Tolerance,
            bits = options.Bits,
        };

        /// <summary>What a field holds, and how many of them if it is a fixed buffer or an inline array.</summary>
        private static (Type, int) Element(FieldInfo field)
        {
            Type type = field.FieldType;
            int? count = field.GetCustomAttribute<FixedBufferAttribute>()?.Length ?? (int?)type.CustomAttributes
                .FirstOrDefault(it => it.AttributeType.Name == "InlineArrayAttribute")?.ConstructorArguments[0].Value;
            type = count == null ? type : type.GetFields(Instance)[0].FieldType;
            return (type.IsEnum ? Enum.GetUnderlyingType(type) : type, count ?? 1);
        }

        /// <summary>That of System.Numerics, Unity or Godot.</summary>
        private static bool IsQuaternion(Type type, out (uint, int, object?) kind)
        {
            kind = (Native.TW_QUATERNION, 16, null);
            var floats = type.GetFields(Instance).Select(it => it.FieldType == typeof(float) ? SnakeCase(it.Name) : "?");
            return type.Name == "Quaternion" && string.Concat(floats) == "xyzw";
        }

        // Marshal.OffsetOf tells of a marshalled copy, where a bool is four bytes, and IL2CPP cannot emit
        // code. So the field is set in a struct of zeros, and looked for.
        private static int Offset<T>(FieldInfo[] path) where T : unmanaged
        {
            var marked = (T)Marked(typeof(T), path);
            int offset = 0;
            while (((byte*)&marked)[offset] == 0) offset++;
            return offset;
        }

        private static object Marked(Type type, IEnumerable<FieldInfo> path)
        {
            if (type.IsEnum) return Enum.ToObject(type, 1);
            if (type.IsPrimitive) return Kinds[type].Mark!;
            FieldInfo field = path.FirstOrDefault() ?? type.GetFields(Instance)[0];
            object value = Activator.CreateInstance(type)!;
            field.SetValue(value, Marked(field.FieldType, path.Skip(1)));
            return value;
        }

        /// <summary>The field behind a property is named as in <c>&lt;TicksLeft&gt;k__BackingField</c>.</summary>
        private static string SnakeCase(string name) =>
            Regex.Replace(name.TrimStart('<', '_').Split('>')[0], "(?<=[a-z0-9])(?=[A-Z])", "_").ToLower(CultureInfo.InvariantCulture);
    }
}
