-- Strings and patterns: count the words of a generated text.
local words = {}
for i = 1, 80000 do
  words[i] = string.format("w%x", i * i % 5003)
end
local counts, distinct = {}, 0
for word in table.concat(words, " "):gsub("a", "A"):gmatch("%w+") do
  if not counts[word] then distinct = distinct + 1 end
  counts[word] = (counts[word] or 0) + 1
end
print(distinct)
