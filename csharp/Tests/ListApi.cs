// Prints the public API of the Tickwire assembly, one sorted line for each item.
using System;
using System.Linq;
using System.Reflection;
using System.Text.RegularExpressions;

const BindingFlags Own = BindingFlags.Public | BindingFlags.Instance | BindingFlags.Static | BindingFlags.DeclaredOnly;
var lines = typeof(Tickwire.Session).Assembly.GetExportedTypes().SelectMany(type => type.GetMembers(Own)
    .Where(member => member is not (Type or PropertyInfo or EventInfo or FieldInfo { IsSpecialName: true }))
    .Select(member => $"{type}: {member}" + member switch
    {
        MethodBase method => string.Concat(method.GetParameters().Select(it => $" {it.Name}{(it.IsOptional ? "?" : "")}")),
        FieldInfo { IsLiteral: true } field => $" = {field.GetRawConstantValue()}",
        _ => "",
    })
    .Append($"{type}: {type.BaseType}"));
foreach (string line in lines.Select(it => Regex.Replace(it, @"\b(Tickwire|System)\.|`\d", "")).Order(StringComparer.Ordinal))
{
    Console.WriteLine(line);
}
