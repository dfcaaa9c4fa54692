graph [
  directed 1
  node [
    id 0
    label "Zo&#235;"
    team "a"
    age 20.0
    member 1
    fold "train"
    joined 2000
  ]
  node [
    id 1
    label "Ann &#38; &#34;Lee&#34;"
    team "b"
    age 21.5
    member 1
    fold "train"
    joined 2001
  ]
  node [
    id 2
    label "<c>"
    team "a"
    age 23.0
    member 0
    fold "val"
    joined 2002
  ]
  node [
    id 3
    label "007"
    team "b"
    member 0
    fold "val"
    joined 2003
  ]
  node [
    id 4
    label "e"
    team "a"
    age 26.0
    member 0
    fold "test"
    joined 2004
  ]
  node [
    id 5
    label "alone"
    team "b"
    age 27.5
    member 0
    fold "test"
    joined 2005
  ]
  edge [
    source 0
    target 1
    weight 2.5
  ]
  edge [
    source 1
    target 2
    weight 1.0
  ]
  edge [
    source 3
    target 1
    weight 4.0
  ]
  edge [
    source 3
    target 4
    weight 0.5
  ]
]
