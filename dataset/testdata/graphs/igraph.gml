Creator "igraph version 1.0.1 Sat Jan  2 14:29:44 2027"
Version 1
graph
[
  directed 1
  node
  [
    id 0
    name "Zoë"
    team "a"
    age 20
    member 1
    fold "train"
    joined 2000
  ]
  node
  [
    id 1
    name "Ann &amp; &quot;Lee&quot;"
    team "b"
    age 21.5
    member 1
    fold "train"
    joined 2001
  ]
  node
  [
    id 2
    name "<c>"
    team "a"
    age 23
    member 0
    fold "val"
    joined 2002
  ]
  node
  [
    id 3
    name "007"
    team "b"
    member 0
    fold "val"
    joined 2003
  ]
  node
  [
    id 4
    name "e"
    team "a"
    age 26
    member 0
    fold "test"
    joined 2004
  ]
  node
  [
    id 5
    name "alone"
    team "b"
    age 27.5
    member 0
    fold "test"
    joined 2005
  ]
  edge
  [
    source 0
    target 1
    weight 2.5
  ]
  edge
  [
    source 1
    target 2
    weight 1
  ]
  edge
  [
    source 3
    target 1
    weight 4
  ]
  edge
  [
    source 3
    target 4
    weight 0.5
  ]
]
