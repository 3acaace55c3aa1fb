-- Allocation and collection: build and walk binary trees.
local function tree(depth)
  if depth == 0 then return {} end
  return { tree(depth - 1), tree(depth - 1) }
end
local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end
local total = 0
for _ = 1, 30 do total = total + size(tree(12)) end
print(total)
