graph
[
  Creator "Gephi"
  node [ id 7 label "p" graphics [ x -1.5 y 2.0 fill "#ff0000" ] team "a" ]
  node [ id 8 label "q" graphics [ x 4.0 y 1.0 fill "#000000" ] team "b" ]
  # a comment, with "a quote
  node [ id 9 label "r" graphics [ x 0.5 y 2.0 fill "#ff0000" ] team "a" ]
  edge [ id 0 source 7 target 8 weight 3.0 directed 1 ]
  edge [ id 1 source 8 target 9 weight 1.0 directed 0 ]
]
