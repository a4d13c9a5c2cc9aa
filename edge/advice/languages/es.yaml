# Model-written, and not reviewed by an agronomist or a native speaker.
name: Español
months: [ene, feb, mar, abr, may, jun, jul, ago, sept, oct, nov, dic]

# No verb agrees with {diseases}, which is one name or several.
say:
  date: "{day} {month} {year}"
  date_and_time: "{date}, {time}"
  list: "{others} y {last}"
  found: se detectó la presencia de {diseases}
  possible: posible presencia de {diseases}, sin confirmar
  healthy: el cultivo se ve sano
  was_healthy: el cultivo se ha visto sano
  camera_failed: la cámara no funciona
  model_failed: el modelo no funciona
  outbox_failed: el dispositivo no puede leer sus registros; revise su tarjeta
  only_alarms: el modelo no conoce las hojas sanas, así que no puede saber si el cultivo está enfermo
  no_picture_yet: aún no hay ninguna foto útil
  no_picture_since: ninguna foto útil desde entonces
  simulated: simulación
  confirmed: se confirmó la presencia de {diseases}
  spreading: aumenta la presencia de {diseases}
  cleared: ya no se ven señales de {diseases}
  blind: un día sin fotos útiles; revise la cámara
  no_healthy_picture: aún no hay ninguna foto de hojas sanas
  view_no_leaf: la cámara no ve hojas; revise la cámara
  view_too_far: las hojas se ven demasiado pequeñas; acerque la cámara
  view_poor_image: las fotos son demasiado malas para evaluarlas; revise la cámara
  view_changed: algo ha cambiado y ya no se puede evaluar el cultivo; vaya a verlo
  view_unsuited: el modelo no sirve para esta vista
  check_changed: algo ha cambiado y ya no se puede evaluar el cultivo; vaya a verlo
  check_possible_disease: posible presencia de {diseases}, pero la mayoría de las fotos no se pueden evaluar; vaya a ver el cultivo
  ended_model_changed: ya no se vigila la presencia de {diseases} porque cambió el modelo; revise el cultivo usted mismo
  ended_reset: se cerró la alerta de {diseases} porque se restableció el dispositivo
  ended_withdrawn: se retiró la alerta de {diseases} porque se marcó como incorrecta

crops:
  apple: manzano
  bean: frijol
  blackgram: frijol urd
  coffee: café
  potato: papa
  rice: arroz
  sunflower: girasol
  tomato: tomate

advice:
  any:
    healthy:
      name: sano
      what: La foto no muestra ninguna enfermedad que este equipo conozca. No puede ver las raíces, otras hojas ni otras enfermedades.
      confirm: Mire las dos caras de hojas viejas y nuevas, en plantas de varias partes de la parcela.
      now:
        - Esta foto no da motivo para fumigar.
        - Recorra la parcela cada semana y también después de las lluvias.
      adviser: Llame a un técnico si las plantas se marchitan, amarillean o dejan de crecer, aunque en las fotos se vean sanas.
    unsure:
      name: resultado dudoso
      what: El equipo no puede saber si la hoja está sana ni qué tiene. Puede ser una enfermedad que el modelo no conoce.
      confirm: Mire las dos caras de la hoja y compárela con hojas de otras plantas.
      now:
        - Tome otra foto de una sola hoja, que llene la imagen, de día pero sin sol directo.
        - Pruebe con dos o tres hojas más que tengan marcas claras.
        - No fumigue solo por esta foto.
      adviser: Si las marcas avanzan y el resultado sigue dudoso, consulte a un técnico.
    no_leaf:
      name: no se ve una hoja
      what: La foto no parece una hoja del cultivo que este equipo conoce.
      confirm: Compruebe que la foto muestra una hoja y que es del cultivo correcto para este equipo.
      now:
        - Acérquese hasta que una hoja llene casi toda la imagen.
        - Procure que no salgan manos, suelo ni cielo.
        - Si la cámara es fija, quite lo que tape el lente y vuelva a apuntarla a las hojas.
      adviser: Si las fotos claras de una hoja dañada siguen dando este resultado, muestre la planta a un técnico.
    poor_image:
      name: foto de mala calidad
      what: La foto no es lo bastante clara. No dice nada sobre la salud de la planta.
      confirm: Mire la foto. Deben verse las venas de la hoja.
      now:
        - Limpie el lente con un paño suave y seco.
        - Repita la foto de día, sin sol directo y sin mover la cámara.
      adviser: Si todas las fotos salen mal, pida a quien instaló el equipo que lo revise.
    dark:
      name: foto demasiado oscura
      what: Hay muy poca luz para evaluar la hoja. En una cámara fija es normal de noche.
      confirm: Mire la foto. Debe verse el color real de la hoja.
      now:
        - Tome la foto de día, con la luz a su espalda. El flash o una linterna cambian los colores.
        - Compruebe que nada tapa el lente.
      adviser: Si las fotos salen oscuras también de día, pida a quien instaló el equipo que lo revise.
    overexposed:
      name: foto con demasiada luz
      what: La luz fuerte borró los colores de la hoja.
      confirm: Busque en la foto zonas blancas o brillantes sobre la hoja.
      now:
        - Dé sombra a toda la hoja con su cuerpo o un sombrero y apague el flash.
        - No apunte la cámara hacia el sol. Si es fija, póngale una visera pequeña.
      adviser: Si las fotos salen muy claras también a la sombra, pida a quien instaló el equipo que lo revise.
    blurred:
      name: foto borrosa
      what: La foto no es lo bastante nítida para mostrar manchas pequeñas.
      confirm: Mire la foto. Las venas y el borde de la hoja deben verse nítidos.
      now:
        - Limpie el polvo y las gotas del lente.
        - Mantenga quietas la cámara y la hoja. En el teléfono, toque la hoja para enfocar y aléjese un poco si sigue borrosa.
        - Si la cámara es fija, apriete el soporte y revise el enfoque.
      adviser: Si todas las fotos salen borrosas, pida a quien instaló el equipo que lo revise.
    too_small:
      name: foto demasiado pequeña
      what: La foto tiene muy poco detalle para evaluarla.
      confirm: Compruebe si es una miniatura o un recorte de una foto más grande.
      now:
        - Use la foto original, no una miniatura ni una copia de un chat.
        - Acérquese en vez de usar el zoom y elija un tamaño de foto mayor en los ajustes de la cámara.
      adviser: Si las fotos de la cámara fija son muy pequeñas, pida a quien instaló el equipo que lo revise.
    too_far:
      name: hojas demasiado lejos
      what: Las hojas se ven tan pequeñas en la foto que no se distinguen sus manchas.
      confirm: Mire la foto. Deberían verse las nervaduras de una sola hoja.
      now:
        - Acerque la cámara o apúntela a menos hojas.
        - Si la cámara es fija, compruebe de nuevo el encuadre después de moverla y apriete el soporte.
      adviser: Si no puede acercar la cámara, pregunte por un lente más cerrado a quien instaló el equipo.
    strange_light:
      name: luz inusual
      what: La foto casi no tiene color o tiene colores falsos, como bajo lámparas de cultivo o en el modo nocturno de una cámara. Con esa luz no se distinguen las enfermedades.
      confirm: Mire la foto. Una hoja verde debe verse verde, y no gris, rosada ni morada.
      now:
        - Tome la foto con luz de día o luz blanca, con las lámparas de colores apagadas.
        - Desactive el modo nocturno y los filtros de color. En una cámara fija, el modo nocturno es normal de noche.
      adviser: Si los colores salen mal también de día, pida a quien instaló el equipo que revise la cámara.
    unfamiliar:
      name: hoja no reconocida
      what: Puede ser una hoja, pero no se parece a las fotos con las que aprendió el modelo. Puede ser otro cultivo, otro entorno o una enfermedad que el modelo no conoce.
      confirm: Compruebe que la planta es del cultivo que este equipo conoce. Mire usted las dos caras de la hoja.
      now:
        - Tome otra foto de una sola hoja, que llene la imagen, de día pero sin sol directo.
        - No suponga por este resultado que la planta está sana, ni fumigue por él.
      adviser: Si la planta tiene daños, muéstrela a un técnico. Si casi todas las fotos dan este resultado, pida a quien instaló el equipo que entrene el modelo con fotos de su parcela.
    only_alarms:
      name: no se sabe si está enferma
      what: El modelo nunca vio hojas sanas, así que nombra una enfermedad aunque no haya ninguna. El nombre es solo lo más parecido que conoce.
      confirm: Mire usted las dos caras de la hoja. Si no tiene marcas, no haga caso del nombre.
      now:
        - No fumigue por este resultado.
        - Recorra la parcela cada semana, porque este equipo no puede vigilarla por usted.
      adviser: Muestre las hojas con marcas a un técnico. Pida a quien instaló el equipo que vuelva a entrenar el modelo, también con fotos de hojas sanas.

  bean:
    angular_leaf_spot:
      name: mancha angular
      what: Un hongo que mancha hojas y vainas con tiempo cálido y húmedo. Sobrevive en la semilla y en los rastrojos de frijol.
      confirm: Busque manchas grises o marrones de bordes rectos, limitadas por las venas. Con humedad tienen pelitos oscuros por debajo.
      now:
        - No entre al frijolar mientras esté mojado. Riegue el suelo, no las hojas.
        - Si hay pocas hojas manchadas, quítelas y entiérrelas lejos de la parcela. Deshierbe para que pase el aire.
        - Después de la cosecha, entierre bien los rastrojos. No guarde semilla de plantas enfermas.
        - Siembre aquí maíz u otro cereal durante dos años; luego use semilla sana de una variedad resistente.
        - Si sigue avanzando cerca de la floración, pregunte a un técnico si conviene un fungicida autorizado. Siga la etiqueta.
      adviser: Llame a un técnico si las manchas salen antes de la floración o durante ella, llegan a las vainas o hacen caer las hojas.
    bean_rust:
      name: roya del frijol
      what: Un hongo que viaja con el viento. Avanza con tiempo templado, cuando el rocío o la lluvia mojan las hojas durante horas.
      confirm: Busque bajo la hoja puntos abultados de color marrón rojizo, a menudo con un borde amarillo. Dejan en el dedo un polvo como óxido.
      now:
        - Riegue el suelo, no las hojas, y no entre al frijolar mientras esté mojado.
        - Si son pocas hojas, recójalas en una bolsa y entiérrelas. Deshierbe y arranque los frijoles que nacen solos.
        - Después de la cosecha, entierre bien los rastrojos y limpie las estacas.
        - Siembre aquí otro cultivo durante dos años. Elija una variedad resistente y no siembre junto a frijoles más viejos.
        - Si avanza antes de que se llenen las vainas, pregunte a un técnico si conviene un fungicida autorizado. Siga la etiqueta.
      adviser: Llame a un técnico si la roya sale antes de la floración o durante ella, o llega a muchas plantas en una semana. Cerca de la cosecha hace poco daño.

  blackgram:
    anthracnose:
      name: antracnosis del frijol urd
      what: Un hongo que mancha hojas, tallos y vainas con tiempo fresco y húmedo. Sobrevive en la semilla y en los rastrojos.
      confirm: Busque en hojas y vainas manchas redondas, hundidas y oscuras, con borde rojo o anaranjado. Las partes muy manchadas se secan.
      now:
        - No entre al cultivo mientras esté mojado. Riegue el suelo, no las hojas.
        - Si son pocas plantas, arránquelas, métalas en una bolsa y entiérrelas lejos de la parcela.
        - Después de la cosecha, entierre bien los rastrojos y no guarde semilla de plantas enfermas. Siembre aquí un cereal durante dos años; luego use semilla sana.
        - Si sigue avanzando con las lluvias, pregunte a un técnico si conviene un fungicida autorizado. Siga la etiqueta.
      adviser: Llame a un técnico si mueren plántulas o si las manchas llegan a los tallos o las vainas. Otras manchas de la hoja se parecen.
    leaf_crinkle:
      name: arrugamiento de la hoja del frijol urd
      what: Una enfermedad que se atribuye a un virus. Viaja en la semilla, y los insectos pueden propagarla. Las plantas enfermas no se curan y los fungicidas no sirven.
      confirm: Busque hojas nuevas más grandes de lo normal, arrugadas y duras como cuero. Las plantas pueden quedar enanas y tupidas, con pocas vainas.
      now:
        - Revise la parcela cada semana mientras el cultivo es joven. Arranque las plantas claramente enfermas, métalas en una bolsa y entiérrelas.
        - Mantenga sin maleza la parcela y sus bordes.
        - No guarde semilla de plantas enfermas. La próxima vez use semilla certificada y pregunte qué variedades son resistentes.
      adviser: Llame a un técnico antes de arrancar muchas plantas o de usar cualquier insecticida. Los insectos chupadores y los herbicidas también pueden arrugar las hojas.
    powdery_mildew:
      name: oídio del frijol urd
      what: Un hongo que viaja con el viento. No necesita lluvia y es peor a partir de la floración.
      confirm: Busque encima de la hoja manchas blancas como harina, que se quitan al frotar. Luego cubren la hoja, que amarillea y cae.
      now:
        - Desde la floración, revise plantas de toda la parcela dos veces por semana. Deshierbe para que pase el aire.
        - Después de la cosecha, entierre bien los rastrojos.
        - La próxima vez elija una variedad resistente y siembre al inicio de la temporada, no muy tupido.
        - Si avanza antes de que se llenen las vainas, pregunte a un técnico si conviene un fungicida autorizado. Siga la etiqueta.
      adviser: Llame a un técnico si sale antes de la floración o durante ella, o si llega a las vainas. Cerca de la cosecha hace menos daño.
    yellow_mosaic:
      name: mosaico amarillo del frijol urd
      what: Un virus que transmite la mosca blanca. Daña sobre todo a las plantas jóvenes. Las plantas enfermas no se curan y los fungicidas no sirven.
      confirm: Busque manchas de color amarillo vivo mezcladas con verde, primero en las hojas nuevas. Sacuda una planta y vea si vuelan insectos blancos diminutos.
      now:
        - Mientras el cultivo sea joven y haya pocas plantas enfermas, arránquelas, métalas en una bolsa y entiérrelas.
        - Mantenga sin maleza la parcela y sus bordes. Vigile la mosca blanca con trampas pegajosas amarillas.
        - La próxima vez elija una variedad resistente, siembre lejos de frijol urd o mungo más viejo y ponga una barrera de maíz o sorgo.
      adviser: Llame enseguida a un técnico si sale antes de la floración, y antes de usar cualquier insecticida. La mosca blanca resiste a muchos de ellos.

  coffee:
    miner:
      name: minador de la hoja del café
      what: La larva de una polilla diminuta, que come dentro de la hoja. Es peor con tiempo caliente y seco. Los fungicidas no le hacen nada.
      confirm: Busque manchas secas y marrones cuya piel de arriba se despega. Dentro hay granitos oscuros o larvas pequeñas y pálidas.
      now:
        - Abra algunas manchas. Si están vacías, el daño es viejo y no necesita tratamiento.
        - En plántulas y cafetos jóvenes, aplaste las larvas dentro de las manchas.
        - Cubra el suelo con hojarasca para guardar la humedad y mantenga algo de sombra.
        - Conserve plantas con flores para las avispas que matan al minador. Los insecticidas que matan a esas avispas pueden empeorar el ataque.
      adviser: Llame a un técnico si hay larvas vivas en más de una de cada diez hojas, aproximadamente, o si caen hojas, y antes de usar cualquier insecticida.
    rust:
      name: roya del café
      what: Un hongo que llevan el viento, la lluvia y los trabajadores. Hace caer las hojas y reduce esta cosecha y la siguiente.
      confirm: Busque manchas amarillas encima de la hoja, con un polvo anaranjado por debajo que se desprende al frotarlo.
      now:
        - Revise cafetos de todo el lote y cuente cuántas hojas de cada cien tienen polvo. Trabaje los surcos enfermos al final, cuando estén secos.
        - Deshierbe, pode las ramas apretadas y aclare el exceso de sombra para que las hojas se sequen antes.
        - Abone bien los cafetos, sobre todo en años de mucha carga.
        - Al renovar, pregunte qué variedades siguen resistiendo la roya en su zona.
        - Pregunte a un técnico por un producto de cobre autorizado al empezar las lluvias. Protege las hojas sanas, pero no cura las enfermas. Siga la etiqueta.
      adviser: Llame a un técnico si más de unas cinco hojas de cada cien tienen polvo, si caen hojas o si se enferma una variedad resistente.
    phoma:
      name: mancha de phoma
      what: Un hongo de lugares fríos, húmedos y con viento. Entra en hojas y brotes tiernos por heridas pequeñas.
      confirm: Busque manchas marrón oscuro o negras en el borde de las hojas nuevas, que se encorvan. Las puntas de los brotes pueden ennegrecerse y morir.
      now:
        - Con tiempo seco, corte las puntas muertas hasta la madera sana y entiérrelas. Limpie la herramienta entre un cafeto y otro.
        - Proteja las plántulas y siembre una barrera rompevientos del lado del viento frío.
        - Evite el exceso de nitrógeno, que produce brotes blandos.
        - Si vuelve en cada época fría, pregunte a un técnico por un fungicida autorizado cerca de la floración. Siga la etiqueta.
      adviser: Llame a un técnico si mueren muchos brotes o se ponen negros las flores y los frutos tiernos. Otras enfermedades graves se parecen.
    cercospora:
      name: mancha de hierro
      what: Un hongo (Cercospora) que ataca sobre todo al café mal nutrido, falto de agua o a pleno sol.
      confirm: Busque manchas redondas y marrones con centro gris claro y borde amarillo, sin polvo anaranjado. Los frutos pueden tener manchas oscuras y hundidas.
      now:
        - Cubra el suelo con hojarasca, deshierbe y, si puede, riegue el suelo en tiempo seco.
        - Dé algo de sombra a las plántulas y a los cafetos expuestos, y separe las plántulas para que pase el aire.
        - Abone con compost o estiércol bien descompuesto. Un análisis de suelo indica si falta nitrógeno o potasio.
        - Si aun así avanza, pregunte a un técnico por un producto de cobre autorizado. Siga la etiqueta.
      adviser: Llame a un técnico si hay frutos manchados, porque la antracnosis del fruto se parece, o si las plántulas pierden las hojas.

  apple:
    scab:
      name: sarna del manzano
      what: Un hongo que pasa el invierno en las hojas caídas e infecta hojas y frutos tiernos con las lluvias de primavera.
      confirm: Busque manchas aterciopeladas, de verde oliva a negras, con bordes difusos. Los frutos tienen costras oscuras como corcho y pueden rajarse.
      now:
        - Riegue por debajo de los árboles, nunca por encima.
        - Recoja las hojas caídas antes de la primavera y lléveselas, o tritúrelas para que se pudran.
        - Pode en invierno para que pase el aire. Elija variedades resistentes para los árboles nuevos.
        - Pregunte a un técnico por un azufre autorizado para proteger las hojas nuevas. A veces se usa aceite de nim, pero sirve menos. Siga la etiqueta.
        - El azufre y cualquier aceite, incluido el de nim, queman las hojas si se usan con pocas semanas de diferencia. Ambos pueden quemarlas con calor.
      adviser: Llame a un técnico si hay manchas cerca de la floración o en los frutos, o si las hojas caen antes de tiempo. Fumigar solo sirve en el momento justo.
    rust:
      name: roya del manzano
      what: Un hongo que el viento trae de enebros y sabinas en primaveras lluviosas. No pasa de un manzano a otro.
      confirm: Busque encima de la hoja manchas de color amarillo anaranjado vivo, a menudo con borde rojo. Después les salen tubitos por debajo.
      now:
        - Deje en el árbol las hojas manchadas. Quitarlas o fumigarlas no ayuda.
        - A fines del invierno, corte las agallas redondas y marrones de sus enebros. No plante enebros cerca de los manzanos.
        - Elija variedades resistentes para los árboles nuevos.
        - Si es grave todos los años, pregunte a un técnico por un fungicida autorizado para la próxima floración. Siga la etiqueta.
      adviser: Llame a un técnico si hay frutos manchados, si las hojas caen antes de tiempo o si esta roya es nueva en su zona. En algunos países hay que notificarla.
    frog_eye_leaf_spot:
      name: mancha ojo de rana
      what: Es la pudrición negra cuando ataca las hojas. La causa un hongo que vive en madera muerta y frutos resecos.
      confirm: Busque manchas redondas con centro marrón claro y borde morado, a menudo debajo de una ramita muerta o una manzana reseca.
      now:
        - Quite los frutos resecos del árbol y del suelo, y entiérrelos.
        - Con tiempo seco, mejor en invierno, corte la madera muerta o con cancros y sáquela del huerto.
        - Riegue durante las sequías y evite herir la corteza.
      adviser: Llame a un técnico si se pudren frutos, si hay corteza hundida en el tronco o las ramas principales, o si las manchas salen tras fumigar, porque esa quemadura se parece.
    black_rot:
      name: pudrición negra del manzano
      what: Un hongo que mancha las hojas, pudre los frutos y mata la corteza. Vive en madera muerta y frutos resecos. En las hojas se llama mancha ojo de rana.
      confirm: Busque en las hojas manchas redondas con centro marrón claro y borde morado. Los frutos tienen una pudrición firme y marrón con anillos oscuros, y luego se resecan.
      now:
        - Quite los frutos podridos y resecos del árbol y del suelo, y entiérrelos.
        - Con tiempo seco, mejor en invierno, corte la madera muerta o con cancros y sáquela del huerto.
        - Riegue durante las sequías y evite herir la corteza y los frutos.
      adviser: Llame a un técnico si se pudren frutos, si hay corteza hundida en el tronco o las ramas principales, o si las manchas salen tras fumigar, porque esa quemadura se parece.
    powdery_mildew: {name: oídio del manzano}
    complex: {name: daños mixtos en la hoja}
    multiple_diseases: {name: varias enfermedades}

  tomato:
    early_blight:
      name: tizón temprano
      what: Un hongo que empieza en las hojas viejas con tiempo cálido y húmedo. Sobrevive en los restos de tomate y papa.
      confirm: Busque en las hojas más bajas manchas secas y marrones con anillos como los de una diana, rodeadas de amarillo.
      now:
        - Con las plantas secas, quite las hojas bajas manchadas y entiérrelas. Deje al menos dos tercios de las hojas.
        - Ponga tutores, cubra el suelo contra las salpicaduras y riegue solo el suelo. Mantenga las plantas bien abonadas.
        - Retire los restos después de la cosecha y no siembre aquí tomate, papa ni berenjena durante dos o tres años.
        - Si sigue subiendo por las plantas, pregunte a un técnico por un fungicida autorizado. Siga la etiqueta, incluida la espera antes de cosechar.
      adviser: Llame a un técnico si las manchas llegan a las hojas de arriba, los tallos o los frutos. Llame el mismo día si son grandes y parecen mojadas, porque puede ser tizón tardío.
    late_blight:
      name: tizón tardío
      what: Un moho que puede acabar en días con una parcela de tomate o papa con tiempo fresco y húmedo. El viento lo lleva lejos.
      confirm: Busque manchas grandes, verde grisáceas o marrones, que parecen mojadas y tienen pelusa blanca por debajo en mañanas húmedas. Los tallos y los frutos se ponen marrones.
      now:
        - Revise hoy todas las plantas de tomate y papa, y mantenga secas sus hojas. Si tiene invernadero, ventílelo.
        - Arranque las plantas muy enfermas, métalas en una bolsa y entiérrelas hondo. No las eche al compost. Después lávese las manos y lave las herramientas.
        - Avise a los vecinos que cultivan tomate o papa, y destruya las plantas que nacen solas y los montones de papa de desecho.
        - Pregunte hoy a un técnico por un fungicida autorizado para las plantas sanas. Siga la etiqueta, incluida la espera antes de cosechar.
      adviser: Llame a un técnico el mismo día. No espere a ver si avanza.
    bacterial_spot:
      name: mancha bacteriana del tomate
      what: Bacterias que llegan en la semilla y las plántulas, y se propagan con las salpicaduras y al tocar las plantas con tiempo cálido y húmedo. Casi ningún fungicida les hace efecto.
      confirm: Busque muchas manchas pequeñas, oscuras y de aspecto grasoso, sin anillos, algunas con borde amarillo. Los frutos verdes tienen costras abultadas.
      now:
        - Riegue solo el suelo y no toque las plantas mientras estén mojadas. Limpie manos y herramientas entre un surco y otro.
        - No trasplante plántulas manchadas ni guarde semilla de plantas enfermas.
        - Retire los restos después de la cosecha y no siembre aquí tomate ni pimiento o chile durante dos años.
        - Pregunte a un técnico si un producto de cobre autorizado todavía sirve en su zona. No cura las hojas enfermas. Siga la etiqueta, incluida la espera antes de cosechar.
      adviser: Llame a un técnico si hay plántulas o frutos manchados, o si avanza tras la lluvia. Otras manchas de la hoja se parecen y necesitan otro tratamiento.
    leaf_mold:
      name: moho de la hoja del tomate
      what: Un hongo del aire húmedo y quieto. Aparece sobre todo en invernaderos y túneles, y empieza en las hojas viejas.
      confirm: Busque encima de la hoja manchas amarillo pálido de bordes difusos, con un terciopelo marrón oliva por debajo.
      now:
        - Abra ventanas y puertas, y pode y separe las plantas para que pase el aire. Riegue solo el suelo, por la mañana.
        - Recoja en una bolsa las hojas bajas enfermas y entiérrelas. Deje al menos dos tercios de las hojas.
        - Después de la cosecha, retire los restos y limpie el invernadero y los tutores. La próxima vez elija una variedad resistente.
        - Si avanza aunque ventile, pregunte a un técnico por un fungicida autorizado. Siga la etiqueta, incluida la espera antes de cosechar.
      adviser: Llame a un técnico si llega a las hojas de arriba, las flores o los frutos. Llame el mismo día si las manchas parecen mojadas y tienen pelusa blanca, porque puede ser tizón tardío.
    septoria_leaf_spot:
      name: septoriosis del tomate
      what: Un hongo que la lluvia salpica desde los restos viejos de tomate. Deshoja la planta de abajo hacia arriba, pero rara vez mancha los frutos.
      confirm: Busque en las hojas más bajas muchas manchas pequeñas y redondas, con centro gris y borde oscuro. En el centro hay puntitos negros.
      now:
        - Con las plantas secas, quite las hojas bajas manchadas y entiérrelas. Deje al menos dos tercios de las hojas.
        - Ponga tutores, cubra el suelo contra las salpicaduras y riegue solo el suelo.
        - Después de la cosecha, retire los restos y malezas como la hierba mora, y no siembre aquí tomate durante dos años.
        - Si sigue subiendo por las plantas, pregunte a un técnico por un fungicida autorizado. Siga la etiqueta, incluida la espera antes de cosechar.
      adviser: Llame a un técnico si las manchas llegan a la mitad de la planta antes de que maduren los frutos, o si hay frutos manchados, lo que apunta a otra enfermedad.
    spider_mites:
      name: daño por araña roja
      what: Lo causan ácaros diminutos que chupan la savia bajo las hojas. Se multiplican con calor, sequía y polvo. No es una enfermedad.
      confirm: Busque un punteado fino y pálido, y telarañas delgadas. Golpee una hoja sobre un papel blanco y vea si hay puntitos que se mueven.
      now:
        - Mantenga las plantas bien regadas. Temprano en el día, lave con agua la cara de abajo de las hojas.
        - Recoja en una bolsa las hojas más dañadas y entiérrelas. Trabaje esos surcos al final, porque los ácaros viajan en la ropa.
        - Retire la maleza y los restos después de la cosecha. Evite los insecticidas que matan a todos los insectos, porque también matan a los enemigos de los ácaros.
        - Si siguen avanzando, pregunte a un técnico por ácaros depredadores o un jabón autorizado. Siga la etiqueta, porque puede quemar las hojas con calor.
      adviser: Llame a un técnico si las telarañas cubren los brotes o las hojas se broncean y se secan, y antes de usar cualquier plaguicida. Los ácaros resisten a muchos de ellos.
    target_spot:
      name: mancha anillada del tomate
      what: Un hongo del tiempo cálido y húmedo. Empieza en las hojas viejas del interior de la planta y puede dejar hoyos en los frutos.
      confirm: Busque manchas pequeñas y marrones que forman anillos tenues y un borde amarillo. Los frutos tienen manchas hundidas. Solo un análisis la distingue con certeza del tizón temprano.
      now:
        - Con las plantas secas, quite las hojas bajas manchadas y entiérrelas. Deje al menos dos tercios de las hojas.
        - Ponga tutores y separe las plantas para que pase el aire. Deshierbe y riegue solo el suelo.
        - Retire los restos después de la cosecha y no siembre aquí tomate durante tres años. Plante lejos de tomates más viejos, pepinos y papayos.
        - Si sigue subiendo por las plantas, pregunte a un técnico por un fungicida autorizado. Siga la etiqueta, incluida la espera antes de cosechar.
      adviser: Llame a un técnico si hay frutos manchados o las hojas caen rápido. El tizón temprano y la mancha bacteriana se parecen.
    yellow_leaf_curl_virus:
      name: virus del rizado amarillo del tomate
      what: Un virus que transmite la mosca blanca. Las plantas que se contagian jóvenes dan pocos frutos. Las plantas enfermas no se curan y los fungicidas no sirven.
      confirm: Busque plantas enanas con hojas nuevas pequeñas, enrolladas hacia arriba y de bordes amarillos. Busque por debajo insectos blancos diminutos.
      now:
        - Si son pocas plantas, cubra cada una con una bolsa para atrapar las moscas blancas; luego arránquela y entiérrela.
        - Mantenga sin maleza la parcela y sus bordes. Vigile la mosca blanca con trampas pegajosas amarillas.
        - Retire el cultivo apenas termine la cosecha. La próxima vez elija una variedad resistente, críe las plántulas bajo malla fina y plante lejos de tomates viejos.
      adviser: Llame a un técnico en cuanto lo sospeche, y antes de arrancar muchas plantas o de usar cualquier insecticida. El calor, los herbicidas y la mala nutrición también enrollan las hojas.
    mosaic_virus:
      name: virus del mosaico del tomate
      what: Un virus que se propaga con las manos, las herramientas y la semilla, y dura años en los restos de plantas. Las plantas enfermas no se curan y fumigar no sirve.
      confirm: Busque hojas moteadas de verde claro y oscuro, algunas angostas o arrugadas. Los frutos pueden madurar disparejo. Solo un análisis lo confirma.
      now:
        - Trabaje las plantas enfermas al final, y después lave manos y herramientas con jabón. No toque tabaco cerca de las plantas.
        - Arranque de raíz las plantas claramente enfermas, métalas en una bolsa y entiérrelas lejos de la parcela. No las eche al compost.
        - No guarde semilla de este cultivo. La próxima vez siembre en otro lugar semilla certificada de una variedad resistente, y use tutores limpios.
      adviser: Llame a un técnico antes de arrancar muchas plantas, y enseguida si los frutos tienen manchas marrones y rugosas. En algunos países hay que notificar un virus parecido.
    leaf_miner: {name: minador de la hoja del tomate}
    spotted_wilt_virus: {name: virus del bronceado del tomate}
    nitrogen_deficiency: {name: deficiencia de nitrógeno}
    potassium_deficiency: {name: deficiencia de potasio}
    magnesium_deficiency: {name: deficiencia de magnesio}

  potato:
    early_blight:
      name: tizón temprano de la papa
      what: Un hongo que empieza en las hojas viejas, sobre todo en plantas mal nutridas o faltas de agua. Sobrevive en los restos de papa y tomate.
      confirm: Busque en las hojas más bajas manchas secas y marrones con anillos como los de una diana, a menudo limitadas por las venas.
      now:
        - Abone y riegue de forma pareja. Riegue temprano, para que las hojas se sequen antes de la noche.
        - Coseche los tubérculos cuando tengan la piel firme y no los golpee, porque el hongo entra por las heridas.
        - Retire los restos después de la cosecha y no siembre aquí papa ni tomate durante dos o tres años.
        - Si sube por las plantas mientras crecen los tubérculos, pregunte a un técnico por un fungicida autorizado. Siga la etiqueta, incluida la espera antes de cosechar.
      adviser: Llame a un técnico si las manchas salen antes de la floración o llegan a las hojas de arriba. Llame el mismo día si son grandes y parecen mojadas, porque puede ser tizón tardío.
    late_blight:
      name: tizón tardío de la papa
      what: Un moho que puede acabar con una parcela en días con tiempo fresco y húmedo, y luego pudrir los tubérculos. Llega con el viento y en la papa de semilla.
      confirm: Busque manchas oscuras que parecen mojadas, a menudo con borde verde claro y con pelusa blanca por debajo en mañanas húmedas. Los tubérculos enfermos son marrón rojizo bajo la piel.
      now:
        - Revise hoy todos los surcos y avise a los vecinos que cultivan papa o tomate.
        - Arranque las primeras plantas enfermas, métalas en una bolsa y entiérrelas hondo. Destruya las plantas que nacen solas y los montones de papa de desecho.
        - Aporque para cubrir los tubérculos. Cerca de la cosecha, corte y retire el follaje, y espere dos o tres semanas para cosechar con tiempo seco.
        - Guarde solo tubérculos sanos y secos, y no saque semilla de esta parcela. La próxima vez use semilla certificada de una variedad resistente.
        - Pregunte hoy a un técnico por un fungicida autorizado para las plantas sanas. Siga la etiqueta, incluida la espera antes de cosechar.
      adviser: Llame a un técnico el mismo día. No espere a ver si avanza.

  sunflower:
    downy_mildew: {name: mildiu del girasol}
    gray_mold: {name: moho gris}
    leaf_scars: {name: cicatrices en las hojas}
  rice:
    bacterial_leaf_blight: {name: tizón bacteriano del arroz}
    brown_spot: {name: mancha parda del arroz}
    leaf_smut: {name: carbón de la hoja del arroz}
    leaf_blast: {name: piricularia del arroz}
    hispa: {name: daño por hispa del arroz}
