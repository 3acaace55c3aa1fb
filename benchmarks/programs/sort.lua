-- Tables and calls: sort pseudo-random numbers with a comparison written in Lua.
local numbers, state = {}, 1
for i = 1, 40000 do
  state = (state * 1103515245 + 12345) % 2147483648
  numbers[i] = state
end
table.sort(numbers, function(a, b) return a > b end)
print(numbers[1], numbers[#numbers])
